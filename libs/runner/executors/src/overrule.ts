import type { RunResult } from './executor.js';

/** An ending that takes the place of the agent's own. It keeps the fact that the work was done, for a retry to heed. */
export function overrule(own: RunResult | undefined, ending: RunResult): RunResult {
  const wasDone = own?.status === 'completed' || own?.agentCompleted;
  return wasDone && ending.status !== 'completed' ? { ...ending, agentCompleted: true } : ending;
}
