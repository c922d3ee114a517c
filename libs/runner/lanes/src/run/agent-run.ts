import { existsSync } from 'node:fs';
import { maskSecrets, questionIn, type Check, type Evidence } from '#rules';
import { notice, overlay, overrule, warning, type RunOutcome, type RunResult } from '#runner/executors';
import { gatherEvidence, verify } from '../checks/verify.js';
import { LaneError } from '../errors.js';
import { remove } from '../files.js';
import { branchOf } from '../git/refs.js';
import { Repository } from '../git/repository.js';
import { keyFilesOf } from '../git/signing.js';
import type { Job } from '../job.js';
import { markAgentStart } from '../marks.js';
import { openLane, openThrowAway, type OpenLane } from '../opening/open-lane.js';
import { ownIdentity, promptNoteFor } from '../opening/prompt-note.js';
import { convertWorktree, worktreeRecordOf } from '../own-repository/convert.js';
import { Lane } from '../own-repository/lane.js';
import { writeContextFolder } from '../preparation/context-folder.js';
import { prepareForAgent } from '../preparation/for-agent.js';
import { maskNamedFilesAgain } from '../preparation/prepare.js';
import { keepResults } from '../results/keep-results.js';
import { tidyLane } from '../upkeep/clean-up.js';
import { short } from '../words.js';
import type { LaneCheckpoint, Workplace } from './checkpoint.js';
import { LaneRun } from './lane-run.js';
import { clearLocksOfResumed, endLeftovers } from './leftovers.js';

/** The server drops this along with the other checks of a run that asks. Should it miss the question, the run fails. */
const LEFT_UNCHECKED: Check = {
  name: 'question',
  passed: false,
  isFinal: true,
  detail: 'The work was not checked, since the agent asked a question.',
};

/** An agent's run: opens and prepares the lane, runs the agent, and then gathers evidence and checks the work. */
export class AgentRun extends LaneRun {
  protected async prepare(job: Job, lane: LaneCheckpoint['lane']): Promise<() => Promise<RunOutcome>> {
    const { run, order, repository } = job;
    const opened = await (order.readOnly ? openThrowAway(job) : openLane(job));
    const { place } = opened;
    const what = order.readOnly ? 'a throw-away checkout' : branchOf(order.key);
    run.log(notice(`Works in ${what} of "${repository.name}", from ${short(place.start)}, at ${place.folder}`));
    const more = [...(await prepareForAgent(job, opened)), ...(await writeContextFolder(job))];
    const briefing = await this.brief(job, opened, more);
    job.signal.throwIfAborted();
    return () => this.work({ ...lane, place, ...briefing });
  }

  protected async resume({ lane, result, gate }: LaneCheckpoint): Promise<RunOutcome> {
    const { run } = this;
    const place = lane.place!;
    await this.ifPossible(lane.repository, (repository) => maskNamedFilesAgain(run, repository));
    if (result)
      return (await endLeftovers(run, this.id, gate)) ? this.judge(lane.repository, place, result) : 'detached';
    await this.ifPossible(lane.repository, (repository) => this.convert(repository, place));
    await clearLocksOfResumed(run, place.folder).catch(() => undefined);
    // The files are not synced, so a power cut may have taken them.
    if (!existsSync(this.services.folders.contextOf(this.id)))
      await this.ifPossible(lane.repository, (repository) => this.step(repository, writeContextFolder));
    // A journal may hold a checkpoint that was stored without a note.
    const briefAgain = (repository: Repository) => this.step(repository, (job) => this.brief(job, { place }));
    return this.work({ ...lane, place, ...(!lane.note && (await this.ifPossible(lane.repository, briefAgain))) });
  }

  private async brief(job: Job, opened: OpenLane, more: string[] = []) {
    const note = [await promptNoteFor(job, opened), ...more].join('\n');
    return { note, identity: await ownIdentity(job.repository, this.agent.env) };
  }

  private async openRepository(name: string): Promise<Repository> {
    const config = this.services.configs.find((candidate) => candidate.name === name);
    if (!config) throw new LaneError(`The repository "${name}" has left this runner's config.`);
    this.repository ??= await Repository.open(config, this.id);
    this.run.isolation.hideKeys(keyFilesOf(this.repository));
    return this.repository;
  }

  /** Undefined if the work fails. Whatever prevents it is reported when the agent's work is judged. */
  private ifPossible<T>(name: string, work: (repository: Repository) => Promise<T>): Promise<T | undefined> {
    return this.openRepository(name)
      .then(work)
      .catch(() => undefined);
  }

  /** A run that began in a worktree of the clone goes on in a repository of its own. */
  private async convert(repository: Repository, { folder, start }: Workplace): Promise<void> {
    const record = await worktreeRecordOf(repository, folder);
    if (!record || !(await endLeftovers(this.run, this.id))) return;
    if (this.order.readOnly) await convertWorktree(repository, { folder, record, commit: start });
    else await (await Lane.of(repository, this.services.folders, this.order.key)).convert();
  }

  private async work(lane: LaneCheckpoint['lane'] & { place: Workplace }): Promise<RunOutcome> {
    const { run } = this;
    const prompt = lane.note ? `${run.request.prompt}\n\n---\n${lane.note}\n` : run.request.prompt;
    const sharedFolders = (await this.ifPossible(lane.repository, (repository) => repository.sharedFolders())) ?? [];
    const contextFolder = this.services.folders.contextOf(this.id);
    const repository = { name: lane.repository, sharedFolders: [...sharedFolders, contextFolder] };
    // A folder that is gone is reported when the work is judged.
    lane.place.agentStartedAt ??= await markAgentStart(lane.place.folder).catch(() => undefined);
    let early: RunResult | undefined;
    const executorsCheckpoint = () => this.state?.executor ?? null;
    const context = overlay(run, {
      get checkpoint() {
        return executorsCheckpoint();
      },
      request: { ...run.request, prompt, cwd: lane.place.folder, repository, contextFolder },
      save: (executor) => {
        this.state = executor === null ? undefined : { lane, executor };
        return run.save(this.state ?? null);
      },
      // A result leaves only with its evidence, which cannot be read while the agent may still be at work.
      conclude: (result) => void (early ??= result),
    });
    const outcome = await this.agent.execute(context, lane.identity);
    if (outcome === 'detached') return outcome;

    const { output, error, ...rest } = early ?? outcome;
    const masked = (text?: string) => text && maskSecrets(text, run.secrets);
    const result = { ...rest, output: masked(output), error: masked(error) };
    this.state = { lane };
    await this.save({ result });
    // Removing it here saves `tidy` the git calls that it makes for a checkout. What is left is removed there.
    await remove(contextFolder).catch(() => undefined);
    return this.judge(lane.repository, lane.place, result);
  }

  private async judge(name: string, place: Workplace, result: RunResult): Promise<RunOutcome> {
    let evidence: Evidence | undefined;
    try {
      const repository = await this.openRepository(name);
      const gathered = await this.step(repository, async (job) => {
        evidence = await gatherEvidence(job, place, result.output);
        return Object.assign(evidence, await keepResults(job, place, evidence.lane.commit, result.output));
      });
      if (result.status === 'completed') await this.check(repository, place, gathered, result);
      return { ...result, evidence };
    } catch (error) {
      const ending = this.endingFor(error);
      if (ending === 'detached') return ending;
      if (ending.status === 'canceled') return { ...result, ...overrule(result, ending), evidence };
      const problem = `The work in the lane could not be checked. ${ending.error}`;
      this.run.log(warning(problem));
      const isAtStake = result.status === 'completed' && (this.order.verify?.length || this.order.push);
      return { ...result, evidence, ...(isAtStake ? overrule(result, { status: 'failed', error: problem }) : {}) };
    }
  }

  /** Work that waits for an answer gets no gates and no push. Word of a question by the tool may come late, and stops them. */
  private async check(repository: Repository, place: Workplace, evidence: Evidence, { output }: RunResult) {
    const endsWithQuestion = !!questionIn(output);
    const hasAsked = () => endsWithQuestion || !!this.run.hasAsked;
    try {
      if (!hasAsked()) await this.step(repository, (job) => verify(job, place, evidence), hasAsked);
    } catch (error) {
      if (!hasAsked()) throw error;
    }
    if (hasAsked()) evidence.checks.push(LEFT_UNCHECKED);
  }

  protected override async tidy(repository: Repository): Promise<void> {
    await super.tidy(repository);
    if (!this.order.readOnly) await tidyLane(repository, this.services.folders, this.order.key);
  }
}
