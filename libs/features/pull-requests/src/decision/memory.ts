export const ROUND_RESULTS = ['pushed', 'unchanged', 'failed', 'canceled'] as const;

/** One time that the agent was sent to repair the pull request. */
export interface Round {
  number: number;
  /** What the agent was sent to mend, in a sentence. */
  reason: string;
  /** The head that was judged. */
  headSha: string;
  /** The names of the checks that had failed. */
  checks: string[];
  hadConflict: boolean;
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

/** A failed check that is run again. It is stored before the forge is asked, so a crash cannot give a check two more tries. */
export interface Rerun {
  name: string;
  /** The attempt that failed. */
  id: string;
  at: number;
  /** `awaited` is for a check that only CI itself or a person can run again. */
  status: 'awaited' | 'planned' | 'sent' | 'refused' | 'flake';
}

/** What the gates made of a head's merge with one tip of the base. */
export interface MergeCheck {
  baseSha: string;
  result: 'passed' | 'failed' | 'conflict' | 'base-fails';
  /** The gates that failed. */
  gates: string[];
  runId: string | null;
}

/** What holds for one head. A new head starts afresh, so nothing that was found of one commit passes for another. */
export interface HeadMemory {
  sha: string;
  seenAt: number;
  /** The earlier heads that differ from this one only by our own updates from the base. Their reviews still count. */
  sameWork: string[];
  /** When the first of those was seen. */
  workSeenAt: number;
  /** How many updates and merge checks this work has had. */
  tries: number;
  reruns: Rerun[];
  /** The checks that failed while the base failed them too. */
  excused: string[];
  update: { at: number; isSent: boolean } | null;
  mergeCheck: MergeCheck | null;
  /** The forge would not merge or update it. That is tried again once `activity` has changed. */
  refusal: { activity: string; reason: string } | null;
  /** Why the last round or merge check came to nothing. */
  failure: string | null;
  /** A person has let it go on without checks. */
  areChecksWaived: boolean;
}

interface RequestedWork {
  id: string;
  /** The `activity` at which it was asked for. A request that still waits is withdrawn when that changes. */
  activity: string;
}

export interface RoundWork extends RequestedWork {
  kind: 'round';
  /** The comments and reviews that the agent is given to act on. */
  feedbackIds: string[];
  /** In the order in which the prompt numbers them. */
  threads: { id: string; isByBot: boolean }[];
  /** A digest of each changed test and CI file as the round began, by path. */
  guarded: Record<string, string>;
  /** The run that has asked a question, and the conversation's comments from before that was shown. */
  asked?: { runId: string; earlierIds: string[] };
}

export interface MergeCheckWork extends RequestedWork {
  kind: 'merge-check';
  headSha: string;
}

/** A write to the forge that is owed. Each is safe to repeat, and is forgotten once it has landed. */
export type OwedWrite =
  | { kind: 'reply'; threadId: string; key: string; markdown: string }
  | { kind: 'resolve'; threadId: string }
  | { kind: 'request-review'; reviewers: string[] }
  | { kind: 'remove-branch' }
  | { kind: 'revert' };

/** What, besides the pull request itself, can end a wait. */
export type Awaited = 'base' | 'merge-turn' | 'conflict-turn';

/** What the last look saw, by which the next poll tells whether another is needed. */
export interface LastLook {
  fingerprint: string;
  surroundings: string;
  awaited: Awaited | null;
  baseSha: string | null;
  /** A digest of the base's tip and its checks, while those are awaited. */
  base: string | null;
  /** How many looks in a row have waited for the forge to catch up. */
  patience: number;
}

/** What following remembers of a pull request between two looks. Times are in epoch milliseconds. */
export interface Memory {
  head: HeadMemory;
  /** A digest of the head, the checks and the feedback that counts, and when it last changed. */
  activity: { key: string; at: number };
  /** The base's tip, and when it was first seen. */
  baseTip: { sha: string | null; seenAt: number };
  /** The last word of the forge, which is silent for a moment after each push. */
  isConflicting: boolean;
  /** The checks of the last head that had any. They are expected on the next. */
  checkNames: string[];
  /** Heads that a trusted person has answered for, with all that they contain. */
  vouchedHeads: string[];
  /** Heads that our runner pushed, or that our update made. */
  ownHeads: string[];
  /** The last head on which our runner saw the gates pass. */
  gatedHead: string | null;
  /** False once it is known that there are no gates to run. */
  hasGates: boolean;
  /** The comments and reviews that a round has dealt with. */
  handled: string[];
  /** The threads that a round answered without a commit. */
  declined: string[];
  /** How a repair weakened tests or CI. Only a person clears this. */
  weakened: string[];
  /** What could not be verified of the first run. It stops a merge that nobody has approved. */
  unchecked: string[];
  /** Rounds before these indexes count neither towards `maxRounds` nor as an attempt at the same blockers. */
  budgetFrom: number;
  historyFrom: number;
  work: RoundWork | MergeCheckWork | null;
  writes: OwedWrite[];
  /** Since when it has had its base's turn to merge, and to resolve a conflict. */
  turns: { merge: number | null; conflict: number | null };
  /** A merge that was sent, or is about to be. It is stored first, so a lost reply is recognised. */
  merging: { headSha: string; baseSha: string; isQueued: boolean; isConfirmed?: boolean } | null;
  /** Set from our merge until the base's checks have passed on it, or a person has let merging go on. */
  baseWatch: { since: number; reruns: Rerun[] } | null;
  revert: { url: string | null; failure?: string | undefined } | null;
  /** The timeline says once that the status comment cannot be written. */
  isStatusRefused: boolean;
  /** Why it is no longer followed, though it may be open. */
  stopped: string | null;
  lastLook: LastLook | null;
}

/** All that is stored of a pull request and that the decision reads or changes. */
export interface History {
  memory: Memory;
  rounds: Round[];
  flakes: Flake[];
}

export function newHead(sha: string, now: number): HeadMemory {
  return {
    sha,
    seenAt: now,
    sameWork: [],
    workSeenAt: now,
    tries: 0,
    reruns: [],
    excused: [],
    update: null,
    mergeCheck: null,
    refusal: null,
    failure: null,
    areChecksWaived: false,
  };
}

export function newMemory(headSha: string, now: number): Memory {
  return {
    head: newHead(headSha, now),
    activity: { key: '', at: now },
    baseTip: { sha: null, seenAt: now },
    isConflicting: false,
    checkNames: [],
    vouchedHeads: [],
    ownHeads: [],
    gatedHead: null,
    hasGates: true,
    handled: [],
    declined: [],
    weakened: [],
    unchecked: [],
    budgetFrom: 0,
    historyFrom: 0,
    work: null,
    writes: [],
    turns: { merge: null, conflict: null },
    merging: null,
    baseWatch: null,
    revert: null,
    isStatusRefused: false,
    stopped: null,
    lastLook: null,
  };
}
