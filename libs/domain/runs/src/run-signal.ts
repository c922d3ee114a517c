import { signal, sql } from '#platform/database';

export const runTopic = (runId: string) => `run/${runId}`;

/** For the RETURNING of an update of `runs`: wakes the run's streams on every replica, once it commits. */
export const SIGNAL_RUN = signal(sql`${runTopic('')} || id`);
