import type { Contract } from '#rules';
import type { ContractWatch, Observation, RunContext, RunResult } from '../executor.js';
import { overrule, warning } from '../run-helpers.js';
import { fits, isModel, toolOf } from './narrowing.js';

/** The limit that each fact is needed for, and its name in a sentence. */
const NEEDS = [
  ['model', 'expectedModel', 'model'],
  ['contextWindow', 'contextWindow', 'context window'],
  ['turns', 'maxTurns', 'turns'],
  ['costUsd', 'maxCostUsd', 'cost'],
] as const;

/** Holds one run to its contract, by what its executor observes. */
export class ContractWatcher implements ContractWatch {
  breach: string | undefined;
  private readonly learnt = new Set<keyof Observation>();
  private wrongModel: string | undefined;

  constructor(
    private readonly run: RunContext,
    private readonly contract: Contract,
    private readonly expectedModels: string[],
  ) {}

  observe(facts: Observation): void {
    for (const [fact] of NEEDS) if ((facts[fact] ?? undefined) !== undefined) this.learnt.add(fact);
    if (this.breach) return;
    const problem = this.excessIn(facts) ?? this.gapIn(facts);
    if (!problem) return;
    this.breach = `The run broke its contract: ${problem}.`;
    this.run.log(warning(this.breach));
    this.run.wakeup.wake();
  }

  /** A run counts as completed only if every limit is known to have been kept. */
  judge(result: RunResult): RunResult {
    const { model, turns, costUsd } = result.usage ?? {};
    this.observe({ model, turns, costUsd });
    if (result.status === 'completed') {
      const unknown = NEEDS.filter(([fact]) => !this.learnt.has(fact));
      this.observe(Object.fromEntries(unknown.map(([fact]) => [fact, null])));
    }
    if (!this.breach || (result.status === 'canceled' && this.run.isCanceled)) return result;
    const usage = this.wrongModel ? { ...result.usage, model: this.wrongModel } : result.usage;
    const error = this.breach;
    return overrule(result, { ...result, status: 'failed', error, usage, limit: undefined, interruption: undefined });
  }

  private excessIn({ model, contextWindow, turns, costUsd, tool }: Observation): string | undefined {
    const { maxCostUsd = Infinity, maxTurns = Infinity, contextWindow: least = 0 } = this.contract;
    const unmet = model && this.expectedModels.find((expected) => !isModel(expected, model));
    if (unmet) {
      this.wrongModel = model;
      return `it ran on the model "${model}", and expectedModel is "${unmet}"`;
    }
    if (contextWindow && contextWindow < least)
      return `its model's context window is ${contextWindow} tokens, and contextWindow is ${least}`;
    if (turns && turns > maxTurns) return `it needed more turns than maxTurns, which is ${maxTurns}`;
    if (costUsd && costUsd > maxCostUsd) return `it cost $${costUsd}, and maxCostUsd is ${maxCostUsd}`;
    return tool ? this.misuseOf(tool) : undefined;
  }

  /** Rules on a tool's arguments are for the agent to apply. This catches an agent whose own settings overruled ours. */
  private misuseOf(tool: string): string | undefined {
    const { allowedTools, deniedTools = [] } = this.contract;
    const names = (rule: string) => fits(rule, tool) || tool.startsWith(`${rule}__`);
    if (deniedTools.some(names)) return `it used the tool "${tool}", which is in deniedTools`;
    const isAllowed = allowedTools?.map(toolOf).some(names) ?? true;
    return isAllowed ? undefined : `it used the tool "${tool}", which is not in allowedTools`;
  }

  private gapIn(facts: Observation): string | undefined {
    const gap = NEEDS.find(([fact, limit]) => facts[fact] === null && this.contract[limit] !== undefined);
    return gap && `its ${gap[2]} could not be learnt, so ${gap[1]} could not be checked`;
  }
}
