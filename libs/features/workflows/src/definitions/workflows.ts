import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Database, sql } from '#platform/database';
import { notFound } from '#platform/http';
import { workflowAgent, workflowIdOf, type Workflow } from '#rules';
import { isOn, type StoredWorkflow } from './workflow.entity.js';

/** A condition on `workflows w`. */
export const IS_ON = sql`(w.definition->'enabled' = 'true' AND NOT w.paused)`;

/** Reads workflows. `WorkflowWriter` changes them. */
@Injectable()
export class Workflows {
  /** A version never changes. */
  private readonly versions = new LRUCache<string, Workflow>({ max: 200 });

  constructor(private readonly db: Database) {}

  list(orgId: string): Promise<StoredWorkflow[]> {
    return this.db.sql`SELECT * FROM workflows WHERE org_id = ${orgId} ORDER BY id`;
  }

  async get(orgId: string, id: string): Promise<StoredWorkflow> {
    const [found] = await this.db.sql<StoredWorkflow>`SELECT * FROM workflows WHERE org_id = ${orgId} AND id = ${id}`;
    if (!found) throw notFound('workflow', id);
    return found;
  }

  async lock(orgId: string, id: string): Promise<StoredWorkflow | undefined> {
    const [found] = await this.db.sql<StoredWorkflow>`
      SELECT * FROM workflows WHERE org_id = ${orgId} AND id = ${id} FOR NO KEY UPDATE`;
    return found;
  }

  async listLines(orgId: string): Promise<string[]> {
    return (await this.list(orgId)).filter(isOn).map(({ id }) => workflowAgent(id));
  }

  async lockLine(orgId: string, profile: string): Promise<boolean> {
    const stored = await this.lock(orgId, workflowIdOf(profile));
    return !!stored && isOn(stored);
  }

  /** Finds a version even if the workflow has been edited or deleted since. */
  async version(orgId: string, id: string, version: number): Promise<Workflow> {
    const key = `${orgId}/${id}/${version}`;
    const known = this.versions.get(key);
    if (known) return known;
    const { definition } = await this.db.one<{ definition: Workflow }>`
      SELECT definition FROM workflow_versions WHERE org_id = ${orgId} AND id = ${id} AND version = ${version}`;
    // It is cached only after the commit, since a version that is rolled back leaves its number to another.
    this.db.afterCommit(() => this.versions.set(key, definition));
    return definition;
  }
}
