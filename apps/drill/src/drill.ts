import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Fault } from '#simulators';
import { audit, EXAMPLES } from './audit.js';
import { clockFaults, serviceFaults, startWithoutConfig, switchRouteOffAndOn } from './faults.js';
import { Dice } from './dice.js';
import { Installation } from './installation.js';
import { auditPullRequests } from './pull-requests/audit.js';
import { FollowedRepository } from './pull-requests/followed-repository.js';
import { PullRequestDrill } from './pull-requests/pull-request-drill.js';
import { UnreliableWebhooks } from './unreliable-webhooks.js';
import { Storage } from './storage.js';
import { isSettled, type RealServer } from './trackers/tracker.js';
import { World } from './world.js';

const TICK_MS = 50;

/** No more triggers are made while this many are unfinished, so the kills are spread over the work and not the backlog. */
const MOST_UNFINISHED = 120;

/** A long drill has a fault for this many triggers, and a short one has each fault once. */
const TRIGGERS_PER_FAULT = 8;

/** With nothing finished for this long, the rest is taken as lost. It outlasts every timeout, lease and backoff here. */
const PATIENCE_MS = 150_000;

/** A real forge is given longer to answer, and after a rate limit its hanging requests are waited out one after another. */
const REAL_PATIENCE_MS = 300_000;

/** This outlasts a poll and a sweep, either of which could wrongly start finished work again. */
const QUIET_PERIOD_MS = 7000;

export interface DrillOptions {
  /** The CLI's own script. */
  bin: string;
  seed: string;
  triggers: number;
  /** How many issues are followed to a merge, on a simulated GitHub of their own. Any but 0 needs git. */
  pullRequests: number;
  kills: number;
  agents: number;
  databaseUrl?: string | undefined;
  redisUrl?: string | undefined;
  /** Left out, the trackers are simulated. */
  server?: RealServer | undefined;
  keep?: boolean | undefined;
  signal: AbortSignal;
  onProgress(progress: Progress): void;
  /** Is told of each repository that stays on the real server, however the drill ends. */
  onLeft(url: string): void;
}

export interface Progress {
  triggered: number;
  finished: number;
  merged: number;
  kills: number;
  faults: number;
}

export type DrillReport = Awaited<ReturnType<typeof drill>>;

function tally(entries: [name: string, count: number][]): Record<string, number> {
  const totals = new Map<string, number>();
  for (const [name, count] of entries) totals.set(name, (totals.get(name) ?? 0) + count);
  return Object.fromEntries([...totals].sort(([a], [b]) => a.localeCompare(b)));
}

/** The seed fixes what is done and in which order. What the processes are doing at that instant is up to the machine. */
class Drill {
  private readonly killed: string[] = [];
  private readonly injected: [string, Fault | void][] = [];
  private finished = 0;
  private progress = 0;
  private progressedAt = Date.now();
  private readonly pulls: PullRequestDrill | undefined;

  constructor(
    private readonly options: DrillOptions,
    private readonly world: World,
    private readonly installation: Installation,
    private readonly storage: Storage | undefined,
    private readonly webhooks: UnreliableWebhooks,
  ) {
    this.pulls = world.followed && new PullRequestDrill(world.followed, installation, options.seed, options.kills > 0);
  }

  /** Returns how often each kill and each fault really happened. */
  async run() {
    const { options, world, installation, pulls } = this;
    const dice = new Dice(options.seed);
    const until = this.until.bind(this);
    const drillFaults = [
      ...serviceFaults(world, this.storage),
      ...clockFaults(installation.clock),
      startWithoutConfig(installation, world, until),
      switchRouteOffAndOn(installation, world, until),
    ];
    const faults = Math.max(drillFaults.length, Math.floor(options.triggers / TRIGGERS_PER_FAULT));
    const [faultOrder, victims] = [
      dice.deal(drillFaults),
      dice.deal([...installation.processes, ...installation.urls.keys()]),
    ];

    for (let made = 1; made <= options.triggers; made++) {
      await this.until(() => world.triggers.size - this.finished < MOST_UNFINISHED);
      while (pulls && pulls.opened < (options.pullRequests * made) / options.triggers) {
        await this.until(() => pulls.hasRoom);
        pulls.openNext();
      }
      await world.trigger(dice);
      await this.tick();
      // Faults run ahead of the triggers, so that the last fault still has requests to affect.
      while (this.injected.length < Math.min(faults, (faults * made * 1.25) / options.triggers)) {
        const { name, inject } = faultOrder.next().value;
        // A server that cannot reach its database as it starts rightly gives up.
        await this.until(() => installation.isHealthy());
        this.injected.push([name, await inject()]);
      }
      while (this.killed.length < Math.floor((options.kills * made) / options.triggers)) {
        const victim = victims.next().value;
        // Most kills hit a process that is at work, and some hit one that is still starting.
        if (dice.chance(90)) await this.until(() => installation.isHealthy());
        for (let ticks = dice.below(20); ticks > 0; ticks--) await this.tick();
        await victim.kill();
        this.killed.push(victim.name);
      }
    }
    await this.until(() => this.isAllFinished);
    const quietAt = Date.now() + QUIET_PERIOD_MS;
    await this.until(() => Date.now() > quietAt && installation.isHealthy());
    return {
      kills: tally(this.killed.map((name) => [name, 1])),
      faults: tally([
        ...this.injected.map(([name, fault]): [string, number] => [name, fault ? fault.hits : 1]),
        ...(pulls?.happenings ?? []),
      ]),
    };
  }

  private get isAllFinished(): boolean {
    return this.finished === this.world.triggers.size && this.pulls?.ended === this.pulls?.opened;
  }

  /** Also returns when nothing has finished for too long. The audit then reports what was lost. */
  private async until(condition: () => boolean | Promise<boolean>): Promise<void> {
    const patienceMs = this.options.server ? REAL_PATIENCE_MS : PATIENCE_MS;
    while (!(await condition()) && Date.now() - this.progressedAt < patienceMs) await this.tick();
  }

  private async tick(): Promise<void> {
    const { triggers } = this.world;
    await this.pulls?.tick();
    this.installation.restartStopped();
    this.webhooks.deliverSome();
    await sleep(TICK_MS, undefined, { signal: this.options.signal });
    await this.world.refresh('progress');
    const finished = (this.finished = [...triggers.values()].filter(({ item }) => isSettled(item)).length);
    const progress = finished + (this.pulls?.progress ?? 0);
    if (progress > this.progress || this.isAllFinished) this.progressedAt = Date.now();
    this.progress = progress;
    this.options.onProgress({
      triggered: triggers.size,
      finished,
      merged: this.pulls?.ended ?? 0,
      kills: this.killed.length,
      faults: this.injected.length,
    });
  }
}

/** Has each tracker send its webhooks to the drill, which carries them to the project's path on any server. */
async function carryWebhooks(world: World, installation: Installation, paths: Map<string, string>, seed: string) {
  const hooks = [];
  for (const tracker of world.watched) {
    const hook = await tracker.addWebhook(world.webhookSecret);
    const urls = [...installation.urls.values()].map((url) => url + paths.get(tracker.project.id));
    if (hook) hooks.push({ hook, urls });
  }
  return new UnreliableWebhooks(hooks, new Dice(`${seed} mail`));
}

/** Runs the product against its trackers and a simulated Hermes while all of them fail, and audits what they saw. */
export async function drill(options: DrillOptions) {
  const { seed, triggers, pullRequests, databaseUrl, redisUrl, server } = options;
  const world = await World.start(options.agents, seed, server);
  const folder = mkdtempSync(join(tmpdir(), 'parallax-drill-'));
  const installation = new Installation(options.bin, folder, options.signal);
  let storage: Storage | undefined;
  let isKept = !!options.keep;
  try {
    if (pullRequests) world.followed = await FollowedRepository.start(folder, seed);
    storage = databaseUrl ? await Storage.create(databaseUrl, redisUrl) : undefined;
    const webhooks = await carryWebhooks(world, installation, await installation.start(world, storage), seed);

    const began = Date.now();
    const done = await new Drill(options, world, installation, storage, webhooks).run();
    await world.refresh('everything');
    const died = installation.processes.filter(({ crashes }) => crashes);
    const crashes = died.reduce((sum, child) => sum + child.crashes, 0);
    const { refusedCalls: refused, project } = world.forge;
    const outside = {
      name: 'calls outside its repository',
      count: refused.length,
      examples: refused.slice(0, EXAMPLES),
    };
    const findings = [
      ...audit(world),
      ...(world.followed ? auditPullRequests(world.followed) : []),
      { name: 'processes that died unasked', count: crashes, examples: died.map(({ name }) => name) },
      ...(server ? [outside] : []),
    ];
    const passed = findings.every(({ count }) => count === 0);
    isKept ||= !passed;
    return {
      seed,
      size: redisUrl ? 'redis' : databaseUrl ? 'postgres' : 'embedded',
      /** The real server, if there was one. */
      server: server ? { provider: project.provider, apiUrl: server.apiUrl } : null,
      triggers,
      pullRequests,
      seconds: Math.round((Date.now() - began) / 1000),
      ...done,
      webhooks: webhooks.counts,
      findings,
      passed,
      /** Where the logs and data folders were kept, if they were. */
      folder: isKept ? folder : null,
    };
  } finally {
    await installation.stop();
    for (const url of await world.close(isKept)) options.onLeft(url);
    if (!isKept) rmSync(folder, { recursive: true, force: true });
    if (!options.keep) await storage?.remove();
  }
}
