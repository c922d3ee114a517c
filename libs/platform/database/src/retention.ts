import type { Provider } from '@nestjs/common';
import type { Sql } from './sql.js';

export interface PruneScope {
  orgId: string;
  /** What is older may go. */
  before: Date;
  /** The same for runs and requests, but at least a day ago. */
  runsBefore: Date;
  /** Selects what all features have given as `inUse`. Only `keeps` may use it. */
  runsInUse: Sql;
  /** Whether nothing keeps this id. Only `Prunable` may use it. */
  isFree(id: Sql): Sql;
}

/** How a prune removes one kind of record. Its conditions are on the row `t`. */
export interface Prunable {
  table: Sql;
  /** Asked when the row is listed, and again as it is removed. */
  mayGo(prune: PruneScope): Sql;
  /** Asked only as it is removed, since what it depends on goes earlier in the same prune. */
  isDetached?: Sql;
}

/**
 * What a feature needs a prune to keep, and what a prune may remove from the feature's own tables. The queries select
 * ids: a run's or a request's own, or `event ID`. Code that comes to read an old run, request or event needs one.
 */
export class Retention {
  /** The runs that stay with their transcripts and events. */
  inUse?: (prune: PruneScope) => Sql[];
  /** Whatever else stays. */
  keeps?: (prune: PruneScope) => Sql[];
  /** Pairs of ids, of which the second stays if the first does. */
  references?: (prune: PruneScope) => Sql[];
  /** By the archive's name for the kind. */
  prunable?: Record<string, Prunable>;
  /** A statement that deletes what has no meaning without these runs. The rows that it returns count as removed records. */
  removeWithRuns?: (runs: { id: string; requestId: string }[]) => Sql;
}

/** For a module's providers, where the archive finds it. */
export function retention(declared: Retention): Provider {
  return { provide: Symbol('Retention'), useValue: Object.assign(new Retention(), declared) };
}
