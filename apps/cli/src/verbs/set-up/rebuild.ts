import type { Command } from 'commander';
import { clientVerb, withSession, type Session } from '../helpers/verb.js';

async function rebuild({ api, out }: Session): Promise<void> {
  const rebuilt = await api.rebuild();
  out.result(rebuilt, () =>
    out.table(rebuilt.projections, [
      ['rebuilt', (projection) => projection.name],
      ['rows', (projection) => projection.rows],
      ['corrected', (projection) => projection.corrected],
    ]),
  );
}

export function rebuildVerb(program: Command): void {
  clientVerb(program, 'rebuild', 'make the cards and workflow runs again from the log').action(withSession(rebuild));
}
