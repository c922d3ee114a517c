import { Injectable } from '@nestjs/common';
import { Credentials, mergeSecrets, Projects, specOf, type Writer } from '#domain/projects';
import { fieldChanges, parseList, parseWith } from '#rules';
import { projectSchema, type ProjectSpec } from '#sources/registry';
import type { Section } from './plan.js';

@Injectable()
export class ProjectSection implements Section<ProjectSpec> {
  readonly kind = 'project';

  constructor(
    private readonly projects: Projects,
    private readonly credentials: Credentials,
  ) {}

  parse(entries: unknown[]) {
    return parseList(entries, (entry) => parseWith(projectSchema, entry));
  }

  async stored(orgId: string) {
    return (await this.projects.list(orgId)).map((project) => ({
      value: specOf(project, this.credentials.open(project)),
      managedBy: project.managedBy,
    }));
  }

  changes(stored: ProjectSpec, wanted: ProjectSpec) {
    // As in saving, a secret that is left out stays, unless the tracker's address changes.
    const secrets = mergeSecrets(wanted, wanted.apiUrl === stored.apiUrl ? stored : undefined);
    return fieldChanges(stored, { ...wanted, ...secrets }, Object.keys(secrets));
  }

  async write(writer: Writer, { save, remove }: { save: ProjectSpec[]; remove: string[] }) {
    for (const id of remove) await this.projects.remove(writer, id);
    for (const project of save) await this.projects.save(writer, project);
  }
}
