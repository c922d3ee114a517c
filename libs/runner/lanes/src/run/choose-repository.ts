import { DEFAULT_SOURCE } from '#descriptions';
import { checksFor, isCloneOf, type LaneOrder } from '#rules';
import { gatesFor } from '../checks/gates.js';
import { LaneError } from '../errors.js';
import { closenessTo, compareWith, namesIn } from '../git/clone-identity.js';
import { Repository } from '../git/repository.js';
import type { RepositoryConfig } from '../repository-config.js';
import { listed } from '../words.js';

async function find(order: LaneOrder, own: RepositoryConfig[], runId?: string): Promise<Repository | undefined> {
  const { repository: name, source } = order;
  if (name) {
    const config = own.find((candidate) => candidate.name === name);
    return config && Repository.open(config, runId);
  }
  if (own.length === 1) {
    const only = await Repository.open(own[0]!, runId);
    return compareWith(order, only.clone) === 'differs' ? undefined : only;
  }
  if (!source) return undefined;
  // A repository that cannot be opened matters only if no other one is the item's.
  const opened = await Promise.allSettled(own.map((config) => Repository.open(config, runId)));
  const fitting = opened
    .flatMap((one) => (one.status === 'fulfilled' && compareWith(order, one.value.clone) === 'fits' ? one.value : []))
    .sort((a, b) => closenessTo(order, b.clone) - closenessTo(order, a.clone));
  for (const slug of namesIn(order)) {
    const named = fitting.find(({ clone }) => isCloneOf(clone, slug));
    if (named) return named;
  }
  for (const one of opened) if (one.status === 'rejected') throw one.reason;
  return undefined;
}

/** Chooses the repository that the order means. Undefined when the run goes ahead without a lane. */
export async function chooseRepository(order: LaneOrder, own: RepositoryConfig[], agent: string, runId?: string) {
  const repository = await find(order, own, runId);
  // An agent that is meant to work in lanes never changes things outside one.
  if (repository || (order.isOptional && !order.integration && (order.readOnly || !own.length))) return repository;
  const wanted = order.repository ? `"${order.repository}"` : order.source;
  const site = !order.repository && order.site ? ` The remote must lead to ${order.site.bases[0]}/${wanted}.` : '';
  const choices = listed(own.map(({ name }) => name));
  if (!own.length)
    throw new LaneError(
      `This run needs a lane, and the agent "${agent}" has no repositories. ` +
        `List ${wanted ?? 'one'} in its "repositories", in the runner's config.`,
    );
  throw new LaneError(
    wanted
      ? `The agent "${agent}" has no repository ${wanted}. It has: ${choices}.${site}`
      : `The agent "${agent}" has several repositories: ${choices}. Name one in lane.repository.`,
  );
}

/** Throws before the agent starts if the gates, the push or the pull request could not follow its work. */
export function assertPossible(order: LaneOrder, { config, name, remote, clone }: Repository): void {
  const { verify = [], push, opensPullRequest } = order;
  gatesFor(config, verify);
  if (push && !config.push)
    throw new LaneError(
      `This run would push, which "${name}" does not allow. Set "push: true" in the runner's config.`,
    );
  if (push && !remote) throw new LaneError(`This run would push, and "${name}" has no remote.`);
  if (!clone.source && (opensPullRequest || checksFor(verify, true).pullRequest))
    throw new LaneError(
      `This run needs a pull request, and the remote of "${name}" does not say which repository it is. ` +
        `Set "${order.site?.provider ?? DEFAULT_SOURCE.provider}: ${order.source ?? 'OWNER/REPO'}" on that repository in the runner's config.`,
    );
}
