import { maskSecrets, messageOf, type Evidence, type LaneOrder } from '#rules';
import { notice, overrule, warning, type RunContext, type RunOutcome, type RunResult } from '#runner/executors';
import { noteFor, ownIdentity } from './briefing.js';
import { readCheckpoint, type LaneCheckpoint, type Place } from './checkpoint.js';
import { gatesFor, waitUntilGatesCanRun } from './checks/gates.js';
import { gatherEvidence, verify } from './checks/verify.js';
import { assertPossible, chooseRepository } from './choice.js';
import { tidyLane } from './clean-up.js';
import { LaneError } from './errors.js';
import type { Folders } from './folders.js';
import { branchOf } from './git/refs.js';
import { Repository } from './git/repository.js';
import { keyFilesOf } from './git/signing.js';
import { fetchForIntegration, Integration } from './integration.js';
import { despiteOutages, interruptibly } from './interruption.js';
import type { Job } from './job.js';
import { clearDebris, clearLocksOfResumed, endLeftovers } from './leftovers.js';
import { markAgentStart } from './marks.js';
import { openLane, openThrowAway, type OpenLane } from './open-lane.js';
import { convertWorktree, worktreeRecordOf } from './own-repository/convert.js';
import { Lane } from './own-repository/lane.js';
import { prepareForAgent } from './preparation/for-agent.js';
import { maskNamedFilesAgain } from './preparation/prepare.js';
import type { RepositoryConfig } from './repository-config.js';
import { keepResults } from './results/keep-results.js';
import type { Turns } from './turns.js';
import { short } from './words.js';

/** An agent, as a lane needs it. */
export interface Worker {
  repositories: string[];
  env?: Record<string, string> | undefined;
  /** `extraEnv` is added to the agent's environment. */
  execute(run: RunContext, extraEnv?: Record<string, string>): Promise<RunOutcome>;
}

interface Surroundings {
  configs: RepositoryConfig[];
  folders: Folders;
  turns: Turns;
}

/** One run in a lane, from wherever its checkpoint says it is: wait, open, the agent, evidence, checks, tidying. */
export class LaneRun {
  private state: LaneCheckpoint | undefined;
  private repository?: Repository;
  private readonly id: string;

  constructor(
    private readonly run: RunContext,
    private readonly order: LaneOrder,
    private readonly worker: Worker,
    private readonly surroundings: Surroundings,
  ) {
    this.id = run.request.runId;
    this.state = readCheckpoint(run.checkpoint);
  }

  async execute(): Promise<RunOutcome> {
    const outcome = await (this.state ? this.resume(this.state) : this.begin());
    if (outcome === 'detached' || !this.repository) return outcome;
    if (this.state) {
      // Tidying may remove the lane, after which the evidence could not be gathered again.
      this.run.conclude(outcome);
      await this.save({ isConcluded: true });
    }
    await this.tidy(this.repository).catch((error: unknown) =>
      this.run.log(warning(`The lane could not be tidied: ${messageOf(error)}`)),
    );
    return outcome;
  }

  private async begin(): Promise<RunOutcome> {
    const { run, order, worker, id } = this;
    const { configs, turns } = this.surroundings;
    let proceed: () => Promise<RunOutcome>;
    try {
      const own = configs.filter(({ name }) => worker.repositories.includes(name));
      const repository = await chooseRepository(order, own, run.request.agentProfile, id);
      if (repository) assertPossible(order, repository);
      if (repository) run.isolation.hideKeys(keyFilesOf(repository));
      proceed = !repository
        ? () => worker.execute(run)
        : await this.step(repository, async (job) => {
            if (order.integration || gatesFor(repository.config, order.verify ?? []).length)
              await waitUntilGatesCanRun(job, 'queued');
            const turn = order.integration ? `integration of ${repository.git.folder}` : order.key;
            await turns.take(turn, id, job.signal, (ahead) =>
              run.report({ status: 'queued', reason: `Its lane is in use by ${ahead}.` }),
            );
            this.repository = repository;
            await clearDebris(job);
            return despiteOutages(run, job.signal, () => this.prepare(job, turn));
          });
    } catch (error) {
      return this.endingFor(error);
    }
    return proceed();
  }

  /** Returns the rest of the run, which is not to be repeated after an outage. */
  private async prepare(job: Job, turn: string): Promise<() => Promise<RunOutcome>> {
    const { run, order, repository } = job;
    const lane = { repository: repository.name, turn };
    const plan = order.integration;
    if (plan) {
      const base = await fetchForIntegration(job, plan);
      return async () => {
        this.state = { lane };
        await this.save({});
        run.report({ status: 'running', startedAt: new Date().toISOString() });
        const integrate = (begun: Job) => new Integration(begun, plan, base).run();
        return this.step(repository, integrate).catch((error: unknown) => this.endingFor(error));
      };
    }
    const opened = await (order.readOnly ? openThrowAway(job) : openLane(job));
    const { place } = opened;
    const what = order.readOnly ? 'a throw-away checkout' : branchOf(order.key);
    run.log(notice(`Works in ${what} of "${repository.name}", from ${short(place.start)}, at ${place.folder}`));
    const briefing = await this.brief(job, opened, await prepareForAgent(job, opened));
    job.signal.throwIfAborted();
    return () => this.work({ ...lane, place, ...briefing });
  }

  private async brief(job: Job, opened: OpenLane, more: string[] = []) {
    const note = [await noteFor(job, opened), ...more].join('\n');
    return { note, identity: await ownIdentity(job.repository, this.worker.env) };
  }

  private async openRepository(name: string): Promise<Repository> {
    const config = this.surroundings.configs.find((candidate) => candidate.name === name);
    if (!config) throw new LaneError(`The repository "${name}" has left this runner's config.`);
    this.repository ??= await Repository.open(config, this.id);
    this.run.isolation.hideKeys(keyFilesOf(this.repository));
    return this.repository;
  }

  /** For a checkpoint that was stored without a note. Whatever prevents this is reported when the work is judged. */
  private briefAgain(name: string, place: Place) {
    return this.openRepository(name)
      .then((repository) => this.step(repository, (job) => this.brief(job, { place })))
      .catch(() => undefined);
  }

  /** A run that began in a worktree of the clone goes on in a repository of its own. */
  private async convert(name: string, { folder, start }: Place): Promise<void> {
    const repository = await this.openRepository(name);
    const record = await worktreeRecordOf(repository, folder);
    if (!record || !(await endLeftovers(this.run, this.id))) return;
    if (this.order.readOnly) await convertWorktree(repository, { folder, record, commit: start });
    else await (await Lane.of(repository, this.surroundings.folders, this.order.key)).convert();
  }

  private async resume({ lane, result, gate, isConcluded }: LaneCheckpoint): Promise<RunOutcome> {
    if (lane.place && !isConcluded)
      await this.openRepository(lane.repository)
        .then((repository) => maskNamedFilesAgain(this.run, repository))
        .catch(() => undefined);
    if (lane.place && !result) {
      // Whatever prevents this is reported when the work is judged.
      await this.convert(lane.repository, lane.place).catch(() => undefined);
      await clearLocksOfResumed(this.run, lane.place.folder).catch(() => undefined);
      const briefing = lane.note ? undefined : await this.briefAgain(lane.repository, lane.place);
      return this.work({ ...lane, place: lane.place, ...briefing });
    }
    if (!(await endLeftovers(this.run, this.id, gate))) return 'detached';
    // The runner has the real result, and ignores this one.
    if (isConcluded) return result ?? { status: 'completed' };
    if (lane.place && result) return this.judge(lane.repository, lane.place, result);
    // An integration skips what it has merged, so it begins again.
    this.state = undefined;
    await this.run.save(null);
    return this.begin();
  }

  private async work(lane: LaneCheckpoint['lane'] & { place: Place }): Promise<RunOutcome> {
    const { run } = this;
    const prompt = lane.note ? `${run.request.prompt}\n\n---\n${lane.note}\n` : run.request.prompt;
    // A repository that has left the config is reported when the work is judged.
    const sharedFolders = await this.openRepository(lane.repository).then(
      (repository) => repository.sharedFolders(),
      () => [],
    );
    // A folder that is gone is reported when the work is judged.
    lane.place.agentStartedAt ??= await markAgentStart(lane.place.folder).catch(() => undefined);
    let early: RunResult | undefined;
    const own: Pick<RunContext, 'request' | 'save' | 'conclude'> = {
      request: { ...run.request, prompt, cwd: lane.place.folder, repository: { name: lane.repository, sharedFolders } },
      save: (executor) => {
        this.state = executor === null ? undefined : { lane, executor };
        return run.save(this.state ?? null);
      },
      // A result leaves only with its evidence, which cannot be read while the agent may still be at work.
      conclude: (result) => void (early ??= result),
    };
    const context = new Proxy(run, {
      get: (_, name: keyof RunContext) => {
        if (name === 'checkpoint') return this.state?.executor ?? null;
        const source = name in own ? own : run;
        const value: unknown = Reflect.get(source, name);
        return typeof value === 'function' ? (value.bind(source) as unknown) : value;
      },
    });
    const outcome = await this.worker.execute(context, lane.identity);
    if (outcome === 'detached') return outcome;

    const { output, error, ...rest } = early ?? outcome;
    const masked = (text?: string) => text && maskSecrets(text, run.secrets);
    const result = { ...rest, output: masked(output), error: masked(error) };
    this.state = { lane };
    await this.save({ result });
    return this.judge(lane.repository, lane.place, result);
  }

  private async judge(name: string, place: Place, result: RunResult): Promise<RunOutcome> {
    let evidence: Evidence | undefined;
    try {
      await this.step(await this.openRepository(name), async (job) => {
        evidence = await gatherEvidence(job, place, result.output);
        Object.assign(evidence, await keepResults(job, place, evidence.lane.commit, result.output));
        if (result.status === 'completed') await verify(job, place, evidence);
      });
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

  private async tidy(repository: Repository): Promise<void> {
    const { folders } = this.surroundings;
    for (const checkout of await folders.checkoutsOf(this.id)) await folders.removeCheckout(repository, checkout);
    if (!this.order.integration && !this.order.readOnly) await tidyLane(repository, folders, this.order.key);
  }

  /** Until the run has begun, a change of config interrupts it too, so that it starts under the new one. */
  private step<T>(repository: Repository, work: (job: Job) => Promise<T>): Promise<T> {
    const { run, order, surroundings } = this;
    const isReplaced = () => run.isOutdated || !surroundings.configs.includes(repository.config);
    return interruptibly(
      run,
      () => run.isCanceled || run.shutdown.aborted || (!this.state && isReplaced()),
      (signal) =>
        work({
          run,
          order,
          repository,
          signal,
          folders: surroundings.folders,
          noteGate: (gate) => this.save({ gate }),
        }),
    );
  }

  private endingFor(error: unknown): RunOutcome {
    if (this.run.isCanceled) return { status: 'canceled' };
    const isInterrupted = this.run.shutdown.aborted || (error as Error | undefined)?.name === 'AbortError';
    return isInterrupted ? 'detached' : { status: 'failed', error: messageOf(error) };
  }

  private save(news: Partial<LaneCheckpoint>): Promise<void> {
    this.state = { ...this.state!, ...news };
    return this.run.save(this.state);
  }
}
