import { Injectable } from '@nestjs/common';
import type { Section } from '#admin/apply';
import type { Writer } from '#domain/projects';
import { parseFileWorkflow, parseList, type Workflow } from '#rules';
import { WorkflowWarnings } from './workflow-warnings.js';
import { WorkflowWriter } from './workflow-writer.js';
import { Workflows } from './workflows.js';

@Injectable()
export class WorkflowSection implements Section<Workflow> {
  readonly kind = 'workflow';

  constructor(
    private readonly workflows: Workflows,
    private readonly writer: WorkflowWriter,
    private readonly workflowWarnings: WorkflowWarnings,
  ) {}

  parse(entries: unknown[]) {
    return parseList(entries, parseFileWorkflow);
  }

  async stored(orgId: string) {
    return (await this.workflows.list(orgId)).map(({ definition, managedBy }) => ({ value: definition, managedBy }));
  }

  async write(writer: Writer, { save, remove }: { save: Workflow[]; remove: string[] }) {
    for (const id of remove) await this.writer.remove(writer, id);
    for (const workflow of save) await this.writer.save(writer, workflow);
  }

  warnings(orgId: string, wanted: Workflow[]) {
    return this.workflowWarnings.of(orgId, wanted);
  }
}
