import { Injectable, Logger } from '@nestjs/common';
import { Items, Projects, ProjectTrackers, type WatchedRepository } from '#domain/projects';
import { Runs, type Findings, type Run } from '#domain/runs';
import { Database } from '#platform/database';
import { extractSummary, firesAtEveryEdit, normalizeName, sanitizePullTitle, titleIn } from '#rules';
import { TrackerError, type CodeHost, type PullRequest } from '#sources/port';
import { newDescription, withReview, withWork, type DescribedWork } from './description.js';
import { linkTo, type ItemLink } from './item-link.js';

/** A forge's adapter cuts a longer description, and what it cut could be a person's text. */
const LONGEST_DESCRIPTION = 65_000;

export type PullHost = Pick<WatchedRepository, 'project' | 'slug'>;

/** The findings of a run whose lane is pushed. */
export type PushedWork = Findings & { lane: NonNullable<Findings['lane']> & { branch: string } };

export const isPushed = (findings: Findings): findings is PushedWork =>
  !!findings.lane?.isPushed && !!findings.lane.branch;

/** Writes the title and the description of a lane's pull request. It uses the network, so it runs outside any transaction. */
@Injectable()
export class PullWriter {
  private readonly logger = new Logger(PullWriter.name);

  constructor(
    private readonly db: Database,
    private readonly runs: Runs,
    private readonly items: Items,
    private readonly projects: Projects,
    private readonly trackers: ProjectTrackers,
  ) {}

  /** Returns the branch's open pull request if it has one, with its text as it is. */
  async open(run: Run, findings: PushedWork, host: PullHost, code: CodeHost): Promise<PullRequest> {
    const judged = await this.judgedRunOf(run);
    const { branch, baseBranch } = findings.lane;
    const link = await this.linkOf(judged, host, baseBranch === (await code.defaultBranch()));
    const title = titleIn(run.output) ?? titleIn(judged.output) ?? judged.title;
    const settings = run.execution.terms?.lane?.pullRequest;
    const { draft, labels, reviewers } = typeof settings === 'object' ? settings : {};
    return code.openPullRequest({
      branch,
      base: baseBranch,
      title: sanitizePullTitle(title, link?.closes ?? []),
      body: newDescription(await this.workOf(judged, findings, run.output), link),
      isDraft: draft,
      labels,
      reviewers,
    });
  }

  /** The number of the pull request that an earlier run on the item opened from the same branch. */
  async earlierPullOf({ itemId }: Run, { lane }: PushedWork): Promise<number | undefined> {
    if (!itemId) return undefined;
    const [found] = await this.db.sql<{ number: number }>`
      SELECT (findings->'pullRequest'->>'number')::int AS number FROM runs
      WHERE item_id = ${itemId} AND findings->'pullRequest'->>'number' IS NOT NULL
        AND findings->'lane'->>'branch' = ${lane.branch} AND findings->'lane'->>'repository' = ${lane.repository}
      ORDER BY created_at DESC LIMIT 1`;
    return found?.number;
  }

  async addWork(run: Run, findings: PushedWork, host: PullHost, number: number): Promise<void> {
    const judged = await this.judgedRunOf(run);
    const work = await this.workOf(judged, findings, run.output);
    await this.edit(judged, host, number, (body) => withWork(body, work));
  }

  async addReview(run: Run, findings: PushedWork, host: PullHost, number: number, review: Run): Promise<void> {
    const work = await this.workOf(run, findings, run.output, review.id);
    await this.edit(run, host, number, (body) => withReview(body, work, review));
  }

  /** The description is read just before it is written, since no forge can make the write depend on what was read. */
  private async edit(run: Run, host: PullHost, number: number, change: (body: string) => string): Promise<void> {
    // Routes would trust a stranger's words under our name. And a route that fires at every edit would start itself.
    if (run.trigger.byStranger || (run.route && firesAtEveryEdit(run.route))) return;
    const { code, forge } = (await this.trackers.connect(host.project)).tracker;
    const leave = (why: string) =>
      this.logger.warn(`The description of ${host.slug}#${number} is left as it is. ${why}`);
    try {
      const pull = await code?.pullRequest(number);
      if (pull?.state !== 'open') return;
      const body = change(pull.body);
      if (body === pull.body) return;
      if (body.length > LONGEST_DESCRIPTION) return leave('It would become too long.');
      await forge?.edit(number, { body });
    } catch (error) {
      // The description names the commits that it is about, so an old one is still true, and the work must not fail for it.
      if (!(error instanceof TrackerError) || error.kind !== 'permanent') throw error;
      leave(error.message);
    }
  }

  private judgedRunOf(run: Run): Promise<Run> {
    const { followUp, parentRunId } = run.trigger;
    return followUp === 'fix' && parentRunId ? this.runs.get(run.orgId, parentRunId) : Promise.resolve(run);
  }

  private async workOf(
    judged: Run,
    findings: PushedWork,
    output: string | null,
    latestReviewId?: string,
  ): Promise<DescribedWork> {
    const reviewIds = (judged.findings?.followUps ?? []).flatMap(({ kind, runId }) =>
      kind === 'review' && runId && runId !== latestReviewId ? runId : [],
    );
    return {
      run: judged,
      summary: extractSummary(output ?? ''),
      findings,
      commit: findings.lane.commit,
      reviewer: judged.execution.terms?.reviewer,
      earlierReviews: await Promise.all(reviewIds.map((id) => this.runs.get(judged.orgId, id))),
    };
  }

  private async linkOf(run: Run, { project, slug }: PullHost, isIntoDefault: boolean): Promise<ItemLink | undefined> {
    const { orgId, itemId, projectId, trigger, route } = run;
    if (!itemId || ['schedule', 'webhook', 'message'].includes(trigger.type)) return undefined;
    // The item has its present ref, which a rename of its repository may have changed since the run began.
    const { snapshot: item } = await this.items.get(itemId);
    const own = (await this.projects.list(orgId)).find(({ id }) => id === projectId);
    // An event may be posted about an item that its tracker does not have.
    const tracker = own && trigger.writable !== false ? own : { provider: '' };
    const endsClosed = normalizeName(route?.execution.follow?.mergedState ?? 'closed') === 'closed';
    return linkTo({ item, tracker }, { host: project, slug, mayClose: isIntoDefault && endsClosed });
  }
}
