import type { SteerOutcomeDto } from './protocol/steering.dto.js';
import { isCanceling, type Run } from './run.entity.js';

/** The texts are limited because they are kept in the run's row, which every poll of its runner reads. */
const MOST_STEERS = 50;

export interface Steer {
  seq: number;
  text: string;
  status: 'pending' | SteerOutcomeDto['status'];
  detail: string | null;
}

/** Each text sent to the run, with what became of it. */
export function steersOf(run: Pick<Run, 'controls' | 'steering' | 'endedAt' | 'forced'>): Steer[] {
  return run.controls
    .filter(({ type }) => type === 'steer')
    .map(({ seq, text = '' }): Steer => {
      const outcome = run.steering?.outcomes.find((candidate) => candidate.seq === seq);
      const status = outcome?.status ?? 'pending';
      if (!run.endedAt || (status !== 'pending' && status !== 'accepted')) {
        return { seq, text, status, detail: outcome?.detail ?? null };
      }
      return status === 'accepted' || run.forced
        ? { seq, text, status: 'unconfirmed', detail: 'The run ended without word of whether the agent read it.' }
        : { seq, text, status: 'undelivered', detail: 'The run ended before the text reached the agent.' };
    });
}

/** Why an active run cannot be steered now, if it cannot. */
export function obstacleToSteering({
  status,
  steering,
  controls,
  slot,
}: Pick<Run, 'status' | 'steering' | 'controls' | 'slot'>): string | undefined {
  if (isCanceling({ controls })) return 'The run is being canceled.';
  if (slot === null) return 'The agent is done, and its work is being checked.';
  if (status === 'queued') return 'The run has not started yet.';
  if (!steering) return 'Its runner has not said that it can be steered.';
  const isFull = controls.filter(({ type }) => type === 'steer').length >= MOST_STEERS;
  return isFull ? `A run can be steered at most ${MOST_STEERS} times.` : steering.obstacle;
}
