import { Counter, Histogram, Registry } from 'prom-client';

const SECONDS = [0.1, 0.5, 1, 5, 15, 30, 60, 120, 300, 600, 1800, 3600, 14_400];

/** Makes the counters and histograms, at zero. No label holds users' text, so there are few series. */
export function newInstruments() {
  const registry = new Registry();
  const registers = [registry];
  const instruments = {
    registry,
    decisions: new Counter({
      name: 'parallax_decisions_total',
      help: 'Events that routing has decided.',
      labelNames: ['outcome', 'reason'],
      registers,
    }),
    waits: new Histogram({
      name: 'parallax_run_wait_seconds',
      help: "The time that a request spent in its agent's line before its run was made.",
      buckets: SECONDS,
      registers,
    }),
    runs: new Counter({
      name: 'parallax_runs_total',
      help: 'Runs that have ended.',
      labelNames: ['status'],
      registers,
    }),
    durations: new Histogram({
      name: 'parallax_run_duration_seconds',
      help: 'The time from the start of a run on its agent to its end.',
      labelNames: ['status'],
      buckets: SECONDS,
      registers,
    }),
    effectFailures: new Counter({
      name: 'parallax_effect_failures_total',
      help: 'Writes to a tracker that have failed for good.',
      labelNames: ['kind'],
      registers,
    }),
    authFailures: new Counter({
      name: 'parallax_auth_failures_total',
      help: 'Requests that came with an unknown key.',
      registers,
    }),
  };
  // A series that first appears at 1 shows no increase, so an alert would miss the first failure.
  for (const status of ['completed', 'failed', 'canceled']) {
    instruments.runs.inc({ status }, 0);
    instruments.durations.zero({ status });
  }
  for (const kind of ['marker', 'labels', 'state', 'assignee', 'comment']) instruments.effectFailures.inc({ kind }, 0);
  return instruments;
}

export type Instruments = ReturnType<typeof newInstruments>;
