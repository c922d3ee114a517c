import { fold, type Edit } from '#rules';
import type { RecentRun } from '#runs';

/** A group of edits that one party made. */
export interface Contribution {
  edits: Edit[];
  actor: string;
  /** The run whose agent made them under its declared login. */
  own?: RecentRun;
  /** A run that may have made them. They count as outside changes, but extend its chain, so a loop still ends. */
  suspect?: RecentRun;
}

export const UNKNOWN_ACTOR = 'unknown';

/** GitHub writes an App's login with `[bot]` in some places and without it in others. */
const account = (login: string) => fold(login).replace(/\[bot\]$/, '');

export const needsAuthors = (recent: readonly RecentRun[]) => recent.some(({ agentLogin }) => agentLogin);

/** The agents' edits first, then everyone else's as one. */
export function attribute(edits: Edit[], authors: (string | null)[], recent: readonly RecentRun[]): Contribution[] {
  const own = new Map<RecentRun, Edit[]>();
  const outside: { edit: Edit; author: string | null }[] = [];
  for (const [index, edit] of edits.entries()) {
    const author = authors[index] ?? null;
    // A push that nobody can be named for, while an agent was at work there, is taken to be the agent's.
    const run = recent.find(
      ({ agentLogin }) => agentLogin && (author ? account(author) === account(agentLogin) : edit.field === 'headSha'),
    );
    if (run) own.set(run, [...(own.get(run) ?? []), edit]);
    else outside.push({ edit, author });
  }

  const contributions: Contribution[] = [...own].map(([run, edits]) => ({
    edits,
    own: run,
    actor: run.agentLogin ?? '',
  }));
  if (!outside.length) return contributions;
  const named = [...new Set(outside.flatMap(({ author }) => author ?? []))];
  const suspect = named.length ? recent.find(({ agentLogin }) => !agentLogin) : recent[0];
  const actor = named.join(', ') || UNKNOWN_ACTOR;
  return [...contributions, { edits: outside.map(({ edit }) => edit), actor, ...(suspect && { suspect }) }];
}
