/** What following remembers of a pull request between two looks. */
export type Memory = Record<string, unknown>;

export const ROUND_RESULTS = ['pushed', 'unchanged', 'failed', 'canceled'] as const;

/** One time that the agent was sent to repair the pull request. */
export interface Round {
  number: number;
  /** What the agent was sent to mend, in a sentence. */
  reason: string;
  /** The head that was judged. */
  headSha: string;
  /** The round's run, with its fixes and reviews. */
  runIds: string[];
  /** Null until it has ended. */
  result: (typeof ROUND_RESULTS)[number] | null;
  /** The head that it left, if it pushed. */
  commit: string | null;
  startedAt: string;
  endedAt: string | null;
}

/** A check that failed, and then passed on the same commit. */
export interface Flake {
  check: string;
  sha: string;
  at: string;
}
