import { Field, nullable, optional, PageDto, PageQuery, QueryField } from '#platform/http';
import { followSettingsOf, MERGE_POLICIES } from '#rules';
import { ANSWERS, isHold, PULL_NEEDS, type Answer, type PullNeed } from '../decision/answers.js';
import { ROUND_RESULTS, type Round } from '../decision/memory.js';
import type { ViewedPull } from '../store/pull-request-views.js';
import { PULL_STATES, TIMELINE_KINDS, type PullState, type TimelineEntry } from '../store/pull-request.entity.js';

export class PullRequestQuery extends PageQuery {
  @Field.oneOf('Only those in this state.', PULL_STATES, optional) state?: PullState;
  @Field.string("Only this pull request, or this item's. A ref or a URL.", { optional: true, maxLength: 2000 })
  ref?: string;
  @QueryField.time('Only those with news since this time.') since?: Date;
}

const SHA = { pattern: /^[0-9a-fA-F]{7,64}$/, patternProblem: 'must be a commit, or at least its first 7 digits' };

export class StopFollowingDto {
  @Field.string('The head that you saw. Any other is refused.', { ...SHA, optional: true }) headSha?: string;
}

export class PullRequestDecisionDto {
  @Field.string('The head that you saw. Any other is refused.', SHA) headSha!: string;
  @Field.oneOf('What you saw it wait for. Anything else is refused.', PULL_NEEDS, optional) need?: PullNeed;
}

export class FlakeDto {
  @Field.string('The name of the check.') check!: string;
  @Field.string('The commit on which it failed and then passed.') sha!: string;
  @Field.time('When it was seen to pass.') at!: string;
}

export class PullRequestDto {
  @Field.string('Its id in Parallax.') id!: string;
  @Field.string('Such as `acme/shop#12`.') ref!: string;
  @Field.string('Its page.') url!: string;
  @Field.string('Its title.') title!: string;
  @Field.string('The project that watches its repository.') projectId!: string;
  @Field.string('The issue, ticket or card that the work began on. For one that was handed over, its own ref.')
  itemRef!: string;
  @Field.string("That item's page.") itemUrl!: string;
  @Field.string('The route that follows it.') routeId!: string;
  @Field.string("That route's name.") routeName!: string;
  @Field.string('The agent that repairs it.') agentProfile!: string;
  @Field.string('The run that opened it or handed it over.') runId!: string;
  @Field.oneOf('`stopped` is one that is no longer followed, though it was neither merged nor closed.', PULL_STATES)
  state!: PullState;
  @Field.oneOf('What Parallax last decided to do. `ask` is to ask a person.', ANSWERS) answer!: Answer;
  @Field.string('Why, in a sentence or two.') reason!: string;
  @Field.string('What it waits for. Null once nothing is left to wait for.', nullable) waitingFor!: string | null;
  @Field.oneOf('Set while it waits for a person.', PULL_NEEDS, nullable) need!: PullNeed | null;
  @Field.time('Since when it has waited for a person.', nullable) needSince!: Date | null;
  @Field.boolean('It is held, and a person can let it go on.') canResume!: boolean;
  @Field.boolean('The base turned red on its merge, and a person can ask for a revert.') canRevert!: boolean;
  @Field.string('The pull request that undoes it, once one was opened.', nullable) revertUrl!: string | null;
  @Field.string('Why the forge cannot be read or written at present.', nullable) problem!: string | null;
  @Field.string('The head that the answer is about.') headSha!: string;
  @Field.string('Its branch. Empty until it has been read.') headBranch!: string;
  @Field.string('The branch that it is to be merged into. Empty until it has been read.') baseBranch!: string;
  @Field.oneOf("The route's `follow.merge`.", MERGE_POLICIES) merge!: (typeof MERGE_POLICIES)[number];
  @Field.integer('How many repair rounds it has had.') rounds!: number;
  @Field.integer("The route's `follow.maxRounds`.") maxRounds!: number;
  @Field.objects('The checks that failed, and passed when they were run again.', FlakeDto) flakes!: FlakeDto[];
  @Field.number('The first run and all rounds, with their fixes and reviews. Null if none reported a cost.', nullable)
  costUsd!: number | null;
  @Field.time('When Parallax opened it, or was handed it.') openedAt!: Date;
  @Field.time('When it was merged.', nullable) mergedAt!: Date | null;
  @Field.string('Who merged it: an account, or `parallax`.', nullable) mergedBy!: string | null;
  @Field.time('When it was merged, closed or stopped.', nullable) endedAt!: Date | null;
  @Field.time('When its timeline last grew.') updatedAt!: Date;
}

export class RoundDto {
  @Field.integer('The first is 1.') number!: number;
  @Field.string('What the agent was sent to mend.') reason!: string;
  @Field.string('The head that was judged.') headSha!: string;
  @Field.strings('Its run, with the fixes and reviews of that. Empty while it waits in the line.') runIds!: string[];
  @Field.oneOf('How it ended. Null until then.', ROUND_RESULTS, nullable) result!: Round['result'];
  @Field.string('The head that it pushed.', nullable) commit!: string | null;
  @Field.time('When it was asked for.') startedAt!: string;
  @Field.time('When it ended.', nullable) endedAt!: string | null;
}

export class TimelineEntryDto {
  @Field.time('When it happened.') at!: string;
  @Field.oneOf('An answer, or something else that happened.', TIMELINE_KINDS) kind!: TimelineEntry['kind'];
  @Field.string('What happened.') text!: string;
  @Field.string('The head at that time.') headSha!: string;
  @Field.string('The run that it is about.', optional) runId?: string | undefined;
  @Field.string('The person who decided it.', optional) by?: string | undefined;
}

export class PullRequestListDto extends PageDto {
  @Field.objects('Newest first.', PullRequestDto) pullRequests!: PullRequestDto[];
}

export class PullRequestDetailDto {
  @Field.object('The pull request.', PullRequestDto) pullRequest!: PullRequestDto;
  @Field.objects('Oldest first.', RoundDto) rounds!: RoundDto[];
  @Field.objects('Oldest first. Of a long one, the oldest waits are left out.', TimelineEntryDto)
  timeline!: TimelineEntryDto[];
}

export function toPullRequestDto(pull: ViewedPull): PullRequestDto {
  const { merge, maxRounds } = followSettingsOf(pull.follow);
  const { reason, problem, need } = pull;
  return {
    id: pull.id,
    ref: pull.ref,
    url: pull.url,
    title: pull.title,
    projectId: pull.projectId,
    itemRef: pull.itemRef,
    itemUrl: pull.itemUrl,
    routeId: pull.routeId,
    routeName: pull.routeName,
    agentProfile: pull.agentProfile,
    runId: pull.runId,
    state: pull.state,
    answer: pull.answer,
    reason,
    waitingFor: problem ?? (pull.state === 'open' || need ? reason : null),
    need,
    needSince: pull.needSince,
    canResume: isHold(need),
    canRevert: need === 'broke-base' && !pull.revertUrl,
    revertUrl: pull.revertUrl,
    problem,
    headSha: pull.headSha,
    headBranch: pull.headBranch,
    baseBranch: pull.baseBranch,
    merge,
    rounds: pull.rounds.length,
    maxRounds,
    flakes: pull.flakes,
    costUsd: pull.costUsd,
    openedAt: pull.createdAt,
    mergedAt: pull.mergedAt,
    mergedBy: pull.mergedBy,
    endedAt: pull.endedAt,
    updatedAt: pull.updatedAt,
  };
}

export function toRoundDto({ number, reason, headSha, runIds, result, commit, startedAt, endedAt }: Round): RoundDto {
  return { number, reason, headSha, runIds, result, commit, startedAt, endedAt };
}
