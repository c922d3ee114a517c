import { FILE_PART_BYTES, messageOf } from '#rules';
import { Backoff, pause, settlerOf, type RunContext, type RunOutcome } from '#runner/executors';
import type { HeldRun, RunServices } from './held-run.js';
import type { Agent, Roster } from './roster.js';

/** Takes a held run from wherever its record says it is to its end, or to shutdown. */
export class RunDriver {
  /** The agent whose executor has the run at this moment. */
  private agent?: Agent;

  constructor(
    readonly run: HeldRun,
    private readonly roster: Roster,
    private readonly everyDriver: () => Iterable<RunDriver>,
    private readonly services: RunServices,
  ) {}

  get isWaiting(): boolean {
    return this.agent === undefined;
  }

  async drive(): Promise<void> {
    const { run } = this;
    const backoff = new Backoff();
    run.logger.info(`Run ${run.id} is in this runner's hands.`);
    while (!run.record.isOver && !this.services.shutdown.aborted) {
      const outcome = await this.step().catch((error: unknown) => this.handleError(error, backoff));
      if (outcome === 'detached') continue;
      run.record.isOver = true;
      await run.conclude(outcome);
      await this.services.isolation
        .forget(run.id)
        .catch((error: unknown) =>
          run.logger.warn(`The folders of run ${run.id} could not be removed: ${messageOf(error)}`),
        );
      run.logger.info({ status: run.record.result?.status }, `Run ${run.id} has left its agent.`);
    }
  }

  private async step(): Promise<RunOutcome> {
    const { begun, isCanceled, request } = this.run.record;
    const agent = this.roster.agentOf(this.run.record);
    const name = `"${request.agentProfile}"`;
    if (begun) {
      if (agent) return this.execute(agent);
      const settle = settlerOf(begun.executor);
      if (settle) return this.services.lanes.settle(this.context(begun), settle);
      const reason = `The agent ${name} has left this runner's config, and its run may still be going. Put it back.`;
      return this.wait('running', reason);
    }

    if (isCanceled) return { status: 'canceled' };
    if (!agent) return { status: 'failed', error: `This runner's config has no agent ${name}.` };
    if (request.inputs && agent.config.executor !== 'shell')
      return { status: 'failed', error: `On this runner, ${name} is not a shell agent.` };
    // A refusal comes first, so that the run does not wait for its agent or its lane in vain.
    const refusal = agent.executor.refusalOf?.(request);
    if (refusal) return { status: 'failed', error: refusal };
    if (agent.config.enabled === false) return this.wait('queued', `The agent ${name} is disabled on its runner.`);
    const ahead = [...this.everyDriver()].filter((other) => other.isAheadOf(this, agent));
    if (ahead.length < agent.executor.concurrency) return this.execute(agent);
    const ids = ahead.map(({ run }) => run.id).join(', ');
    return this.wait('queued', `The agent ${name} is, or may be, still busy with ${ids}.`);
  }

  /** The server also counts an agent's runs, but a forced cancel ends a run there while the agent may still work on it. */
  private isAheadOf(other: RunDriver, { config, executor }: Agent): boolean {
    const { record } = this.run;
    if (this === other || record.isOver) return false;
    const agent = this.agent ?? this.roster.agentOf(record);
    const place = record.begun ?? (agent && slotOf(agent));
    const isSameName = record.request.agentProfile === config.profile && place?.executor === config.executor;
    if (!isSameName && place?.resource !== executor.resource) return false;
    return Boolean(record.begun ?? this.agent) || record.order < other.run.record.order;
  }

  private async execute(agent: Agent): Promise<RunOutcome> {
    this.agent = agent;
    try {
      const { begun } = this.run.record;
      const context = this.context(begun?.executor === agent.config.executor ? begun : slotOf(agent), agent);
      return await this.services.lanes.execute(context, agent.config, agent.executor);
    } finally {
      this.agent = undefined;
    }
  }

  private async wait(status: 'queued' | 'running', reason: string, ms?: number): Promise<'detached'> {
    this.run.report({ status, reason });
    await this.run.wakeup.wait(ms);
    return 'detached';
  }

  /** An error in the runner does not prove that the agent is free, so a run that has begun is picked up again. */
  private async handleError(error: unknown, backoff: Backoff): Promise<RunOutcome> {
    if (this.services.shutdown.aborted) return 'detached';
    const { run } = this;
    const reason = `The runner met an error: ${messageOf(error)}`;
    if (run.record.progress?.reason !== reason) run.logger.error({ err: error }, `Run ${run.id}: ${reason}`);
    return run.record.begun ? this.wait('running', reason, backoff.next()) : { status: 'failed', error: reason };
  }

  private context({ executor, resource }: Record<'executor' | 'resource', string>, agent?: Agent): RunContext {
    const { run, roster, services } = this;
    const { record } = run;
    const unsteerable = { obstacle: `An agent of the "${executor}" executor cannot be steered.`, outcomes: [] };
    return {
      request: { ...record.request, serverUrl: services.serverUrl, scratchRoot: services.scratchRoot },
      isolation: services.isolation,
      shutdown: services.shutdown,
      wakeup: run.wakeup,
      steers: record.steers,
      get checkpoint() {
        return record.begun?.checkpoint ?? null;
      },
      get cursor() {
        return run.cursor;
      },
      get secrets() {
        return services.redactor.secrets.concat(record.request.runKey ?? []);
      },
      learnSecrets: (secrets) => services.redactor.learn(secrets),
      get isCanceled() {
        return record.isCanceled;
      },
      get hasAsked() {
        return record.hasAsked;
      },
      get limitWaitsEnded() {
        return record.limitWaitsEnded ?? 0;
      },
      get hasHeardFromServer() {
        return services.hasHeardFromServer;
      },
      // When its agent is removed, a run that has begun is better off with the config that it has.
      get isOutdated() {
        const present = roster.agentOf(record);
        return present !== agent && (present !== undefined || !record.begun);
      },
      askForGrace: () => services.askForGrace(),
      obstacleToPush: (signal) => services.server.obstacleToPush(run.id, signal),
      readDiscussion: (signal) => services.server.discussion(run.id, signal),
      save(checkpoint) {
        record.begun = checkpoint === null ? undefined : { executor, resource, checkpoint };
        return run.writer.save();
      },
      log: (entry, cursor) => run.log(entry, cursor),
      report: (progress) =>
        run.report(progress.status === 'queued' ? progress : { steering: unsteerable, ...progress }),
      conclude: (result) => void run.conclude(result).catch(() => undefined),
      sendFile: (id, content) => sendFile(services, run.id, id, content),
      answerTo: (approvalId) => record.answers[approvalId],
    };
  }
}

const slotOf = ({ config, executor }: Agent) => ({ executor: config.executor, resource: executor.resource });

/** Sends a file in parts. `RunContext.sendFile` describes the result. */
async function sendFile({ server, shutdown }: RunServices, runId: string, fileId: string, content: Buffer) {
  const backoff = new Backoff();
  // An empty file has one empty part.
  for (let part = 0; part === 0 || part * FILE_PART_BYTES < content.length;) {
    shutdown.throwIfAborted();
    const data = content.toString('base64', part * FILE_PART_BYTES, (part + 1) * FILE_PART_BYTES);
    const { failure } = await server.sendFilePart(runId, { fileId, part, data }, shutdown);
    if (failure === 'refused' || failure === 'unknown_run') return false;
    if (failure) await pause(backoff.next(), shutdown);
    else part++;
  }
  return true;
}
