import { Injectable } from '@nestjs/common';
import { Credentials, mergeSecrets, Projects, specOf, type Writer } from '#domain/projects';
import { Budgets } from '#pipeline/agent-lock';
import { Routes, RouteWriter } from '#pipeline/routing';
import {
  fieldChanges,
  parseBudgets,
  parseFileRoute,
  parseList,
  parseWith,
  type BudgetSpec,
  type Parsed,
  type Route,
} from '#rules';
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

@Injectable()
export class RouteSection implements Section<Route> {
  readonly kind = 'route';

  constructor(
    private readonly routes: Routes,
    private readonly writer: RouteWriter,
  ) {}

  parse(entries: unknown[]) {
    return parseList(entries, parseFileRoute);
  }

  async stored(orgId: string) {
    return (await this.routes.list(orgId)).map(({ definition, managedBy }) => ({ value: definition, managedBy }));
  }

  write(writer: Writer, edits: { save: Route[]; remove: string[] }) {
    return this.writer.write(writer, edits);
  }

  warnings(orgId: string, wanted: Route[]) {
    return this.routes.warnings(orgId, wanted);
  }
}

interface BudgetEntry {
  id: 'budgets';
  caps: BudgetSpec;
}

/** An organization always has one document of budgets, so it is a list of one that is never added or removed. */
@Injectable()
export class BudgetSection implements Section<BudgetEntry> {
  readonly kind = 'budgets';

  constructor(private readonly budgets: Budgets) {}

  parse(given: object): Parsed<BudgetEntry[]> {
    const parsed = parseBudgets(given);
    return parsed.ok ? { ok: true, value: [{ id: 'budgets', caps: parsed.value }] } : parsed;
  }

  async stored(orgId: string) {
    const { definition, managedBy } = await this.budgets.get(orgId);
    return [{ value: { id: 'budgets' as const, caps: definition }, managedBy }];
  }

  changes(stored: BudgetEntry, wanted: BudgetEntry) {
    return fieldChanges(stored.caps, wanted.caps);
  }

  async write(writer: Writer, { save: [entry] }: { save: BudgetEntry[]; remove: string[] }) {
    if (entry) await this.budgets.save(writer, entry.caps);
  }

  async warnings(orgId: string, [entry]: BudgetEntry[]) {
    return entry ? this.budgets.warnings(orgId, entry.caps) : [];
  }
}
