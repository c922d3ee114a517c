import { eventually } from '../support/eventually.js';

export const agentStep = (name, { profile }, fields = {}) => ({
  name,
  type: 'agent',
  agent: profile,
  prompt: `Step ${name}`,
  wait: true,
  ...fields,
});
export const gateStep = (name, message = 'Go on?') => ({ name, type: 'gate', message });
export const noteStep = (name, text) => ({ name, type: 'note', text });

/** Saves, starts and watches workflows through the API. */
export class Workflows {
  constructor(api) {
    this.api = api;
  }

  async save(fields) {
    return (await this.api.saveWorkflow({ body: { name: 'A workflow', ...fields } })).workflow.id;
  }

  async start(id, input = undefined) {
    return (await this.api.startWorkflow({ path: { id }, body: { input } })).workflowRun.id;
  }

  async run(fields) {
    return this.start(await this.save(fields));
  }

  /** The workflow run, once it looks like `shape`. */
  like(id, shape) {
    return eventually(async () => {
      const { workflowRun } = await this.api.getWorkflowRun({ path: { id } });
      expect(workflowRun).toMatchObject(shape);
      return workflowRun;
    });
  }

  /** The gate that the workflow run waits at, once it does. */
  async gate(id) {
    const { gateId } = await this.like(id, { status: 'waiting' });
    return (await this.api.getGate({ path: { id: gateId } })).gate;
  }

  /** Newest first. */
  async runsOf(workflowId) {
    return (await this.api.listWorkflowRuns({ query: { workflowId, limit: 200 } })).workflowRuns;
  }

  runsLike(workflowId, shapes) {
    return eventually(async () => {
      const runs = await this.runsOf(workflowId);
      expect(runs).toMatchObject(shapes);
      return runs;
    });
  }

  async removeAll() {
    for (const { id } of (await this.api.listWorkflows()).workflows) await this.api.deleteWorkflow({ path: { id } });
    for (const { id, endedAt } of await this.runsOf(undefined))
      if (!endedAt) await this.api.cancelWorkflowRun({ path: { id } });
  }
}
