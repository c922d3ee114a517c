import type { Execution, Run } from '#domain/runs';
import { checksFor, laneTerms, plainExecution, withClosingInstruction, type LaneContext, type LaneOrder } from '#rules';
import type { PullSnapshot } from '#sources/port';
import type { Blockers } from '../decision/situation.js';

/** Where the pull request is, as a lane's order names it. */
export interface Place {
  pull: PullSnapshot;
  repository: string;
  formerRepositories: string[];
}

/** Whether the route's agent is known to work in a lane. One that was handed a pull request has not shown that. */
export const hasLane = ({ findings }: Run) => !!findings?.lane;

/** The route's checks with its gates, and without those of CI, which following judges itself. */
function checksOf({ route }: Run): string[] {
  const verify = (route?.execution.verify ?? []).filter((name) => !name.startsWith('pull-request'));
  const { allGates, gates } = checksFor(verify, true);
  return allGates || gates.length ? verify : [...verify, 'auto'];
}

function contextOf(
  first: Run,
  { pull, repository, formerRepositories }: Place,
): LaneContext & Pick<LaneOrder, 'site' | 'otherSites'> {
  const { source, repository: inherited } = first.findings?.lane ?? {};
  return {
    owner: first.id,
    source: repository,
    formerSources: source ? [...formerRepositories, source] : formerRepositories,
    site: first.execution.lane?.site,
    otherSites: first.execution.lane?.otherSites,
    inherited,
    pull: pull.number,
    pullBranches: { head: pull.headBranch, base: pull.baseBranch, isFork: pull.isFork },
    pullHead: pull.headSha,
  };
}

/** A round has the first run's lane, limits and reviewer. An agent without repositories runs without a lane, and pushes for itself. */
export function roundExecution(
  first: Run,
  place: Place,
  { hasConflict, mergeCheck }: Blockers,
  { prompt, contextFiles }: Pick<Execution, 'prompt' | 'contextFiles'>,
): Execution {
  const { timeoutSeconds, approvalTimeoutSeconds, model, lane: firstLane } = first.execution;
  const asked = first.route!.execution;
  const lane = { repository: asked.lane?.repository, push: true, optional: !hasLane(first) };
  const resolved = laneTerms({ ...asked, verify: checksOf(first), lane }, contextOf(first, place));
  return {
    ...plainExecution(withClosingInstruction(prompt), timeoutSeconds, approvalTimeoutSeconds),
    ...resolved,
    model,
    contextFiles,
    terms: { ...resolved.terms, isFollowed: true },
    lane: { ...resolved.lane!, key: firstLane!.key, round: { mergesBase: hasConflict || !!mergeCheck } },
  };
}

/** A merge check starts no agent, and leaves the lane as it is. */
export function mergeCheckExecution(first: Run, place: Place, id: string, title: string): Execution {
  const { owner, inherited, pullHead, ...where } = contextOf(first, place);
  const lane: LaneOrder = {
    key: `merge-${id}`,
    repository: inherited ?? first.route!.execution.lane?.repository,
    ...where,
    readOnly: true,
    isOptional: !hasLane(first),
    verify: checksOf(first),
    mergeCheck: { head: place.pull.headSha },
  };
  return {
    ...plainExecution(title, first.execution.timeoutSeconds),
    lane,
    terms: { fixAttempts: 0, isFollowed: true },
  };
}
