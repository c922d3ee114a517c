import { Injectable } from '@nestjs/common';
import { Database } from '#platform/database';
import { RetentionRules, type Prune } from './retention-rules.js';

/** Works out what a prune must leave. Each rule is a statement of its own, so that other work is served in between. */
@Injectable()
export class HeldRecords {
  constructor(
    private readonly db: Database,
    private readonly rules: RetentionRules,
  ) {}

  /** The ids of what the features keep, and of all that this refers to, even indirectly. */
  async of(prune: Prune): Promise<string[]> {
    const held = new Set<string>();
    // A record can pass from one rule to another between two statements, as when a request starts. The second round finds it.
    for (const query of [...this.rules.kept(prune), ...this.rules.kept(prune)]) {
      const { ids } = await this.db.one<{ ids: string[] }>`
        SELECT to_json(ARRAY(SELECT id FROM (${query}) kept (id) WHERE id IS NOT NULL)) AS ids`;
      for (const id of ids) held.add(id);
    }
    const targetsOf = await this.referencesBeyond(held, prune);
    // A set's iterator also visits what is added on the way.
    for (const id of held) for (const target of targetsOf.get(id) ?? []) held.add(target);
    return [...held];
  }

  /** By source, the targets that are not held yet. */
  private async referencesBeyond(held: ReadonlySet<string>, prune: Prune): Promise<Map<string, string[]>> {
    const targetsOf = new Map<string, string[]>();
    for (const query of this.rules.references(prune)) {
      const { pairs } = await this.db.one<{ pairs: [source: string, target: string][] }>`
        SELECT coalesce(json_agg(ARRAY[source, target]), '[]') AS pairs FROM (${query}) refers (source, target)
        WHERE target IS NOT NULL`;
      for (const [source, target] of pairs) {
        if (!held.has(target) && !targetsOf.get(source)?.push(target)) targetsOf.set(source, [target]);
      }
    }
    return targetsOf;
  }
}
