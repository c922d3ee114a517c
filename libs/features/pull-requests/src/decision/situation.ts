import { createHash } from 'node:crypto';
import { clipToLine, type FollowSettings } from '#rules';
import type { CommitCheck, PullSnapshot, Review, ReviewThread } from '#sources/port';
import type { Answer, PullNeed } from './answers.js';
import type { Awaited, History, MergeCheck } from './memory.js';

/** A pull request as it is now, and who counts on it. */
export interface Observation extends History {
  pull: PullSnapshot;
  now: number;
  settings: FollowSettings;
  /** Those of its authors, reviewers and pushers who have a trusted role. */
  trusted: string[];
  /** The account of the agent that repairs it. What that account writes is no feedback. */
  agentLogin: string | null;
}

/** Whether another pull request into the same base is in the way. */
export interface Turns {
  isMergeTaken: boolean;
  isConflictTaken: boolean;
  /** The pull request on whose merge the base turned red. */
  brokenBy: string | null;
}

/** The base's checks are read only when the head has a failed check, or after our merge. */
export interface BaseChecks {
  atTip: CommitCheck[];
  /** Where the branch left the base. After a merge: just before that. */
  before: CommitCheck[];
  /** On the commit that our merge made. */
  atMerge: CommitCheck[];
}

/** All that `decide` knows. */
export interface Situation extends Observation {
  turns: Turns;
  base: BaseChecks;
  /** Says that the item is closed or gone, if it is. */
  itemEnding: string | null;
  /** Why nothing may be done now, such as a pause. */
  obstacle: string | null;
  /** How the round or merge check in `memory.work` stands. `isStalled` when it will not move on by itself. */
  progress: { text: string; isStalled: boolean; isInLine: boolean; hasEnded?: boolean } | null;
  canRerun: boolean;
  /** The agent pushes for itself, so it may reach a fork. */
  agentPushes: boolean;
}

export interface Blockers {
  checks: CommitCheck[];
  /** With only the comments that the agent may read. */
  threads: ReviewThread[];
  reviews: Review[];
  hasConflict: boolean;
  /** Set when the gates fail on the merge with the base. */
  mergeCheck: MergeCheck | null;
}

export type Action =
  | { type: 'rerun'; checks: CommitCheck[] }
  | { type: 'update' }
  | { type: 'repair'; blockers: Blockers }
  | { type: 'check-merge' }
  | { type: 'merge'; baseSha: string };

export interface Decision {
  answer: Answer;
  reason: string;
  /** Set when only a person can move it on. */
  need?: PullNeed | undefined;
  action?: Action;
  /** For `over`. `isFinal` once there is nothing more to watch. */
  ending?: { state: 'merged' | 'closed' | 'stopped'; isFinal: boolean };
  /** When the answer may change by time alone. `soon` is for a forge that has yet to catch up. */
  lookIn?: number | 'soon' | undefined;
  awaits?: Awaited;
  /** It takes its base's turn to merge. */
  takesTurn?: boolean;
  /** It has given its merge to the forge's queue, and means it to stay there. */
  staysQueued?: boolean;
}

type Details = Omit<Decision, 'answer' | 'reason'>;

export const wait = (reason: string, details: Details = {}): Decision => ({ answer: 'wait', reason, ...details });

export const ask = (need: PullNeed, reason: string): Decision => ({ answer: 'ask', need, reason });

export const MINUTE_MS = 60_000;

export const short = (sha: string) => sha.slice(0, 10);

export const digestOf = (value: unknown) =>
  createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 24);

const MOST_NAMED = 5;

/** Others choose the names of checks and files, so both their length and their number are limited. */
export function named(names: readonly string[]): string {
  const distinct = [...new Set(names)];
  const shown = distinct.slice(0, MOST_NAMED).map((name) => clipToLine(name, 100));
  return shown.join(', ') + (distinct.length > MOST_NAMED ? ` and ${distinct.length - MOST_NAMED} more` : '');
}

export const namesOf = (checks: readonly { name: string }[]) => checks.map(({ name }) => name);

export const withStatus = (checks: readonly CommitCheck[], wanted: CommitCheck['status']) =>
  checks.filter(({ status }) => status === wanted);

/** The forge has yet to show the latest push. */
export const isHeadLagging = ({ state, headTip, headSha }: PullSnapshot) =>
  state === 'open' && headTip !== null && headTip !== headSha;
