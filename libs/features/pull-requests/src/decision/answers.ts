export const ANSWERS = ['wait', 'rerun', 'update', 'repair', 'ask', 'merge', 'over'] as const;
export type Answer = (typeof ANSWERS)[number];

/** Parallax has stopped for these, and a person can let it go on. */
export const HOLDS = [
  'rounds-spent',
  'same-blockers',
  'round-failed',
  'stranger-pushed',
  'weakened-tests',
  'unchecked-work',
  'no-checks',
  'merge-refused',
  'broke-base',
] as const;
export type Hold = (typeof HOLDS)[number];

/** Why a pull request waits for a person. Those that are not holds end by what the person does on the forge. */
export const PULL_NEEDS = [...HOLDS, 'cannot-push', 'red-base', 'draft', 'review', 'merge'] as const;
export type PullNeed = (typeof PULL_NEEDS)[number];

export const isHold = (need: PullNeed | null): need is Hold => HOLDS.some((hold) => hold === need);
