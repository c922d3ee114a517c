import { contractSchema, type Contract } from '#rules';
import type { Executor, RunRequest } from '../executor.js';
import { overlay } from '../run-helpers.js';
import { ContractWatcher } from './contract-watcher.js';
import { isModel, narrow } from './narrowing.js';

type Limit = keyof Contract;

interface Agent {
  executor: string;
  contract?: (Contract & { timeoutSeconds?: number | undefined }) | undefined;
}

const LIMITS = contractSchema.keyof().options;

export function unenforceable(contract: Contract | undefined, enforces: readonly Limit[]): Limit[] {
  const isSet = (limit: Limit) =>
    limit === 'deniedTools' ? Boolean(contract?.deniedTools?.length) : contract?.[limit] !== undefined;
  return LIMITS.filter((limit) => isSet(limit) && !enforces.includes(limit));
}

export const cannotEnforce = (executor: string, limits: string[]) =>
  `the "${executor}" executor can neither pass on nor watch ${limits.join(', ')}`;

/** Gives every run the narrower of the agent's terms and its own, and fails one that cannot be held to them. */
export function underContract(executor: Executor, agent: Agent, enforces: readonly Limit[]): Executor {
  const own = agent.contract ?? {};
  const narrowed = (request: RunRequest) => ({
    ...request,
    contract: narrow(own, request.contract),
    timeoutSeconds: Math.min(request.timeoutSeconds, own.timeoutSeconds ?? Infinity),
  });

  function refusalOf(request: RunRequest): string | undefined {
    const terms = narrowed(request);
    // A newer server may know of limits that this runner does not.
    const unknown = Object.keys(request.contract ?? {}).filter((name) => !(name in contractSchema.shape));
    const limits = [...unenforceable(terms.contract, enforces), ...unknown];
    if (limits.length) return `The run's contract cannot be kept: ${cannotEnforce(agent.executor, limits)}.`;
    const asked = request.contract?.expectedModel;
    const { expectedModel: kept } = own;
    // A name without a provider may turn out to be that provider's, so that is left to the watch.
    if (asked && kept && !asked.includes('*') && !kept.includes('/') && !isModel(kept, asked))
      return `The run's contract cannot be kept: its expectedModel is "${asked}", and the agent's is "${kept}".`;
    return executor.refusalOf?.(terms);
  }

  return {
    ...executor,
    refusalOf,
    async execute(run) {
      const error = run.checkpoint === null ? refusalOf(run.request) : undefined;
      if (error) return { status: 'failed', error };
      const request = narrowed(run.request);
      const models = [own.expectedModel, run.request.contract?.expectedModel].filter((model) => model !== undefined);
      const watch = new ContractWatcher(run, request.contract, models);
      const outcome = await executor.execute(
        overlay(run, {
          request,
          watch,
          get isCanceled() {
            return run.isCanceled || watch.breach !== undefined;
          },
        }),
      );
      return outcome === 'detached' ? outcome : watch.judge(outcome);
    },
  };
}
