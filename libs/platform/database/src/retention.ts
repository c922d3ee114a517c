import type { Provider } from '@nestjs/common';
import type { Sql } from './sql.js';

export interface PruneScope {
  orgId: string;
  /** Records older than this may be removed. */
  before: Date;
  /** The cutoff for runs and requests, which is at least a day ago. */
  runsBefore: Date;
  /** Selects what all features have given as `inUse`. Only `keeps` may use it. */
  runsInUse: Sql;
  /** A condition that holds when no feature keeps this id. Only `Prunable` may use it. */
  isFree(id: Sql): Sql;
}

/** How a prune removes one kind of record. Its conditions are on the row `t`. */
export interface Prunable {
  table: Sql;
  /** This is checked when the row is listed, and again as it is removed. */
  mayGo(prune: PruneScope): Sql;
  /** This is checked only at removal, since it depends on rows that go earlier in the same prune. */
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
  /** The feature's own prunable records, keyed by the archive's name for their kind. */
  prunable?: Record<string, Prunable>;
  /** A statement that deletes what has no meaning without these runs. The rows that it returns count as removed records. */
  removeWithRuns?: (runs: { id: string; requestId: string }[]) => Sql;
}

/** Makes a provider for the feature's module, where the archive finds it. */
export function retention(declared: Retention): Provider {
  return { provide: Symbol('Retention'), useValue: Object.assign(new Retention(), declared) };
}
