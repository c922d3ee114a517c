import type { RunStatus } from '#domain/runs';
import type { ReportCostDto, ReportedPullState } from './report.dto.js';

/** Whose figures a cost or a pull request counts in. */
export interface Owners {
  routeId: string;
  agentProfile: string;
}

/** The runs of one route and agent on an item. */
export type Spending = Owners & ReportCostDto & { runs: number };

export interface PullFacts extends Owners {
  /** Null unless it is or was followed. The same holds for `rounds` and `reason`. */
  id: string | null;
  ref: string;
  url: string;
  state: ReportedPullState | null;
  rounds: number | null;
  reason: string | null;
  mergedBy: string | null;
  secondsToMerge: number | null;
  /** No other work on the item has been asked for since it ended. For one that is not followed: since its run. */
  isLatestWork: boolean;
}

export interface RunFacts {
  id: string;
  status: RunStatus;
  agentProfile: string;
  verdict: 'verified' | 'failed' | null;
  isBeingChecked: boolean;
  hasQuestion: boolean;
  statusReason: string | null;
  summary: string | null;
  error: string | null;
}

export interface RequestFacts {
  id: string;
  status: 'waiting' | 'held' | 'parked' | 'dropped';
  agentProfile: string | null;
  reason: string | null;
}

/** What is stored about the work on one item. */
export interface ItemFacts {
  /** Each project that watches the item has a row of its own for it. */
  itemIds: number[];
  ref: string;
  title: string;
  url: string | null;
  isClosed: boolean;
  updatedAt: Date;
  /** The latest one that is no fix, review or step. */
  run: RunFacts | null;
  /** An open one, or else a dropped one that is all the period's news of the item. */
  request: RequestFacts | null;
  /** Newest first. */
  pulls: PullFacts[];
  spending: Spending[];
}
