/** What a branch demands of a pull request. An administrator can merge in spite of it, except past a merge queue. */
export interface Protection {
  /** The names of check runs and statuses that must have passed. */
  checks: string[];
  approvals: number;
  upToDate: boolean;
  resolvedThreads: boolean;
  linearHistory: boolean;
  mergeQueue: boolean;
  /** The two kinds show in different parts of the API. */
  kind: 'classic' | 'ruleset';
}

export const UNPROTECTED: Protection = {
  checks: [],
  approvals: 0,
  upToDate: false,
  resolvedThreads: false,
  linearHistory: false,
  mergeQueue: false,
  kind: 'classic',
};
