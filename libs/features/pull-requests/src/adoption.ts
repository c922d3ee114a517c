import { Injectable } from '@nestjs/common';
import { descriptionOf, serverOf } from '#descriptions';
import { followedSourceOf, Items, Projects, repositoryOf, type Project } from '#domain/projects';
import { hasAsked, RunLifecycle, type Run } from '#domain/runs';
import { clipToLine, includesName, newId, SUMMARY_TAG, type Authorship } from '#rules';
import { newHead, newMemory } from './decision/memory.js';
import { haveGatesPassed } from './decision/work-ended.js';
import { FollowedPulls } from './store/followed-pulls.js';
import { Watches } from './store/watches.js';

/** The pull request that a run opened, cited or was handed. */
interface Found {
  project: Project;
  number: number;
  url: string;
  headSha: string;
  /** A trusted person, or our own run, answers for that head. */
  isVouched: boolean;
}

export const sourceKeyOf = (project: Project) => followedSourceOf(project)?.keyPrefix ?? '';

/** A label or a command answers for the commits that were there, and not for what a stranger pushed afterwards. */
function wasPushedLastByStranger(authorship: Authorship | null): boolean {
  const push = authorship?.facts.headSha;
  return (
    !!push && !push.trusted && !Object.values(authorship.facts).some((act) => act.trusted && act.order > push.order)
  );
}

/** Why the run's work must not be merged until a person has looked. */
function doubtsAbout({ id, status, error, findings, trigger }: Run): string[] {
  return [
    ...(trigger.byStranger ? ['Somebody without a trusted role started the work.'] : []),
    ...(status === 'failed' ? [`Run ${id} failed: ${clipToLine(error ?? '', 500)}`] : []),
    ...(findings?.unchecked ?? []),
  ];
}

/** Begins to follow a pull request, in the transaction that ends its route's run. It makes no query for a run that follows nothing. */
@Injectable()
export class Adoption {
  constructor(
    private readonly projects: Projects,
    private readonly items: Items,
    private readonly lifecycle: RunLifecycle,
    private readonly pulls: FollowedPulls,
    private readonly watches: Watches,
  ) {}

  /** A run that hands a pull request over starts no agent. It exists so that the route's trust, claim and outcome apply. */
  async endHandOver(run: Run): Promise<void> {
    if (!run.trigger.isHandOver) return;
    const output = `${SUMMARY_TAG}: Parallax follows this pull request from now on.`;
    const error = 'No project watches its repository, so it cannot be followed.';
    const ending = (await this.handedOver(run))
      ? ({ status: 'completed', output } as const)
      : ({ status: 'failed', error } as const);
    await this.lifecycle.end(run, ending, run.agentProfile);
  }

  async afterRun(run: Run): Promise<void> {
    const { followsPullRequest, isHandOver } = run.trigger;
    if (followsPullRequest) return this.pulls.wake(followsPullRequest);
    if (!run.route?.execution.follow || run.status === 'canceled' || hasAsked(run)) return;
    const found = await (isHandOver ? this.handedOver(run) : this.opened(run));
    if (found) await this.follow(run, found);
  }

  /** The status comment of a round's pull request shows its question until that is answered or closed. */
  async afterQuestion({ trigger }: Run): Promise<void> {
    if (trigger.followsPullRequest) await this.pulls.wake(trigger.followsPullRequest);
  }

  private async opened(run: Run): Promise<Found | undefined> {
    const pull = run.findings?.pullRequest;
    const project = pull && (await this.hostOf(run, pull.url));
    return project ? { ...pull, project, isVouched: true } : undefined;
  }

  private async handedOver(run: Run): Promise<Found | undefined> {
    const { snapshot, authorship } = await this.items.get(run.itemId!);
    const { number, url, headSha } = snapshot;
    const project = await this.hostOf(run, url);
    const isVouched = !run.trigger.byStranger && !wasPushedLastByStranger(authorship);
    return project && number ? { project, number, url, headSha, isVouched } : undefined;
  }

  /** The project that watches the repository in a pull request's URL. The run's own comes first, and then one on that server. */
  private async hostOf({ orgId, projectId }: Run, url: string): Promise<Project | undefined> {
    if (!URL.canParse(url)) return undefined;
    const { host, pathname } = new URL(url);
    const slug = pathname.split('/').slice(-4, -2).join('/');
    const watching = (await this.projects.list(orgId)).filter((project) => {
      const names = [repositoryOf(project) ?? '', ...(followedSourceOf(project)?.formerNames ?? [])];
      return descriptionOf(project.provider).code && includesName(names, slug);
    });
    return (
      watching.find(({ id }) => id === projectId) ??
      watching.find((project) => serverOf(project)?.split('/')[0] === host) ??
      watching[0]
    );
  }

  /** A pull request that is known keeps its rounds and its holds. One that had been stopped or closed gets a new budget. */
  private async follow(run: Run, { project, number, url, headSha, isVouched }: Found): Promise<void> {
    const now = Date.now();
    const id = newId('pr');
    const pull = await this.pulls.ensure({
      id,
      orgId: run.orgId,
      projectUid: project.uid,
      sourceKey: sourceKeyOf(project),
      number,
      ref: `${repositoryOf(project)}#${number}`,
      url,
      title: run.title,
      itemId: run.itemId!,
      runId: run.id,
      headSha,
      memory: newMemory(headSha, now),
    });
    if (pull.state === 'merged') return;
    const { memory, rounds } = pull;
    const { isHandOver } = run.trigger;
    const isResumed = pull.state !== 'open';
    if (isResumed) {
      const fresh = { budgetFrom: rounds.length, historyFrom: rounds.length, head: newHead(headSha, now) };
      Object.assign(memory, fresh, { stopped: null });
    }
    // A later run may have taken in a stranger's commit, so only the first one answers for all that the branch holds.
    if (isVouched) (pull.id === id || isHandOver ? memory.vouchedHeads : memory.ownHeads).push(headSha);
    if (!isHandOver) memory.hasGates = !!run.findings?.lane;
    if (haveGatesPassed(run) && run.findings?.lane?.isPushed) memory.gatedHead = run.findings.lane.commit;
    memory.unchecked = [...new Set([...(isHandOver ? memory.unchecked : []), ...doubtsAbout(run)])];

    const text = isHandOver
      ? `It was handed over to the route "${run.route!.name}".`
      : `${run.agentProfile} pushed it for ${run.trigger.ref}.`;
    await this.pulls.save(
      {
        ...pull,
        runId: run.id,
        runIds: [...pull.runIds, run.id],
        state: 'open',
        answer: 'wait',
        reason: 'Reading the pull request.',
        need: null,
      },
      [{ at: new Date(now).toISOString(), kind: 'followed', text, headSha, runId: run.id }],
    );
    if (pull.id === id || isResumed) await this.pulls.announce(pull, 'pull_request.followed', text);
    await this.watches.ensure(project.uid);
    await this.pulls.wake(pull.id);
  }
}
