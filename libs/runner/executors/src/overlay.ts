import type { RunContext } from './executor.js';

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
