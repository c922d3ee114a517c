import type { RunContext, RunResult, TranscriptEntry } from './executor.js';

export function notice(message: string): TranscriptEntry {
  return { kind: 'lifecycle', level: 'info', source: 'system', message };
}

export function warning(message: string): TranscriptEntry {
  return { kind: 'warning', level: 'warning', source: 'system', message };
}

/** The run, with some of its members replaced. The rest stay live. */
export function overlay(run: RunContext, overrides: Partial<RunContext>): RunContext {
  return new Proxy(run, {
    get(_run, key): unknown {
      const owner = key in overrides ? overrides : run;
      const member: unknown = Reflect.get(owner, key);
      return typeof member === 'function' ? member.bind(owner) : member;
    },
  });
}

/** Replaces the agent's own ending. It keeps the fact that the work was done, so that a retry can warn of that. */
export function overrule(own: RunResult | undefined, ending: RunResult): RunResult {
  const wasDone = own?.status === 'completed' || own?.agentCompleted;
  return wasDone && ending.status !== 'completed' ? { ...ending, agentCompleted: true } : ending;
}
