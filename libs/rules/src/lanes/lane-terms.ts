import type { Item } from '../item.js';
import { parseWith, under } from '../problems.js';
import { invalid } from '../refusals.js';
import { requiresLane, type LaneOrder } from './lane-order.js';
import { checksFor, termsSchema, type Contract, type Terms } from './terms.js';

/** A run's resolved terms. `terms` stays on the server, and the rest goes to the runner. */
export interface LaneTerms {
  /** With `isFollowed`, following judges the pull request's checks, so `auto` does not wait for them. */
  terms?: (Terms & { isFollowed?: boolean }) | undefined;
  contract?: Contract | undefined;
  lane?: LaneOrder | undefined;
  /** For a run on a pull request: its head as the run began. It stays on the server too. */
  pullHead?: string | undefined;
}

export interface LaneContext
  extends
    Pick<LaneOrder, 'source' | 'formerSources' | 'pull' | 'pullBranches' | 'parents' | 'mustAdvance'>,
    Pick<LaneTerms, 'pullHead'> {
  /** What the lane belongs to: an item's ref, a run's id, or all one-off runs. */
  owner: string;
  /** The lane's name, unless the terms give one. */
  name?: string | undefined;
  /** The repository that the parents' results are in. */
  inherited?: string | undefined;
}

/** Validates the `execution` field of a request's body, and throws a refusal if it is invalid. */
export function acceptedTerms(given: unknown): Terms {
  const parsed = parseWith(termsSchema, given ?? {});
  if (!parsed.ok) throw invalid(under(['execution'], parsed.problems));
  return parsed.value;
}

/** The lane goes by the item's first ref, so that it keeps its worktree and branch when the ref changes. */
export function laneContextOfItem({ snapshot, formerRefs }: { snapshot: Item; formerRefs: string[] }): LaneContext {
  const { ref, repository, formerRepositories, kind, number, headSha, headBranch, baseBranch, isFork } = snapshot;
  const pullBranches = { head: headBranch, base: baseBranch, isFork };
  const pull = kind === 'pull_request' && number ? { pull: number, pullBranches, pullHead: headSha } : {};
  return { owner: formerRefs[0] ?? ref, source: repository || undefined, formerSources: formerRepositories, ...pull };
}

/** A one-off run has a lane of its own, unless it gives a name that other one-off runs may give too. */
export const laneContextOfOneOff = (runId: string, { lane }: Terms = {}): LaneContext => ({
  owner: lane?.name ? 'one-off' : runId,
});

const keyOf = (...parts: (string | undefined)[]) =>
  parts
    .filter(Boolean)
    .join('-')
    .toLowerCase()
    .replace(/[^a-z0-9_]+/g, '-')
    .slice(-150)
    .replace(/^[-_]+/, '') || 'lane';

/** The key of the lane whose branch a pull request was opened from, if Parallax made that branch. */
const keyOfPullBranch = ({ pullBranches }: LaneContext) =>
  pullBranches?.isFork === false ? /^parallax\/([a-z0-9][a-z0-9_-]{0,149})$/.exec(pullBranches.head)?.[1] : undefined;

export function laneTerms({ verify, reviewer, fixAttempts, contract, lane }: Terms, place: LaneContext): LaneTerms {
  const { owner, name, inherited, pullHead, ...found } = place;
  const push = lane?.push || !!lane?.pullRequest || undefined;
  const isRequired = requiresLane({ key: owner, repository: lane?.repository, push: push && !lane?.optional, verify });
  const ownName = lane?.name ?? name;
  const key = (!ownName && !lane?.readOnly && keyOfPullBranch(place)) || keyOf(owner, ownName);
  const asked = reviewer && !verify?.length ? ['claims'] : verify;
  const order = {
    ...found,
    key,
    repository: lane?.repository ?? inherited,
    readOnly: lane?.readOnly,
    push,
    opensPullRequest: lane?.pullRequest && true,
    verify: asked,
    isOptional: !isRequired && !!(inherited || lane?.readOnly || lane?.optional),
  };
  return { terms: { verify, reviewer, fixAttempts, lane }, contract, lane: order, pullHead };
}

/** A run whose pull request is to be followed must have one: Parallax opens it, or else the agent cites it. */
export function termsToFollow(terms: Terms, place: LaneContext): LaneTerms {
  const { verify = [], lane } = terms;
  // With `optional`, an agent without a lane gets no pull request from Parallax.
  const hasPull = (lane?.pullRequest && !lane.optional) || checksFor(verify, true).pullRequest;
  const resolved = laneTerms(hasPull ? terms : { ...terms, verify: [...verify, 'pull-request'] }, place);
  return { ...resolved, terms: { ...resolved.terms, isFollowed: true } };
}
