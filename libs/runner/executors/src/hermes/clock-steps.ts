import { uptime } from 'node:os';
import type { Accepted } from './checkpoint.js';

/** Some systems count their uptime in whole seconds. */
const LEAST_STEP_MS = 2000;

/** The time of day beside the time since boot, which goes on while no runner does and which setting the clock leaves alone. */
export const readClocks = () => ({ wallMs: Date.now(), uptimeMs: uptime() * 1000 });

/** Moves a run's deadlines along with the clock, if that has been set since they were worked out. */
export function followClock(state: Accepted, timeoutSeconds: number): void {
  const [before, now] = [state.clocks, readClocks()];
  const stepMs = before ? now.wallMs - before.wallMs - (now.uptimeMs - before.uptimeMs) : 0;
  if (before && Math.abs(stepMs) < LEAST_STEP_MS) return;
  state.clocks = now;
  // After a reboot the two cannot be compared, and the time of day is all that there is.
  const shiftMs = before && now.uptimeMs >= before.uptimeMs ? Math.round(stepMs) : 0;
  if (state.pausedAt !== undefined) state.pausedAt = Math.min(state.pausedAt + shiftMs, now.wallMs);
  state.deadline = Math.min(state.deadline + shiftMs, (state.pausedAt ?? now.wallMs) + timeoutSeconds * 1000);
  for (const question of state.openQuestions) {
    const waitMs = question.expiresAt - question.requestedAt;
    question.requestedAt = Math.min(question.requestedAt + shiftMs, now.wallMs);
    question.expiresAt = question.requestedAt + waitMs;
  }
}
