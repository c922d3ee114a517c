import { GithubSimulator, HermesSimulator } from '#simulators';
import { eventually, pause } from './eventually.js';
import { InProcessProduct } from './in-process.js';
import { prepareRunner } from './remote-runner.js';

const LEAST_POLL_MS = 40;

/** Each heartbeat asks Hermes about every idle agent, and this spaces them a minute apart. */
const RARE_HEARTBEATS = { PARALLAX_RUNNER_STALE_SECONDS: '360' };

export const HERMES_KEY = 'hermes-key-0123456789';
export const HOOK_SECRET = 'hook-secret-0123456789';

export const hermesAgent = (hermes, profile, fields = {}) => {
  hermes.addProfile(profile, { apiKey: HERMES_KEY });
  return { profile, executor: 'hermes', baseUrl: hermes.baseUrl(profile), apiKey: HERMES_KEY, ...fields };
};

export const aRoute = (
  projectId,
  profile,
  { type = 'ticket', prompt = '{{ticket.ref}}', execution = {}, ...rest } = {},
) => ({
  name: 'A route',
  trigger: { type, projectId },
  target: { agentRef: { profile } },
  execution: { prompt, ...execution },
  ...rest,
});

export const labelled = (label) => ({ labels: { any: [label] } });
export const labelAdded = (label) => ({ labelsAdded: { any: [label] } });
export const COMMENT = { postComment: { target: 'ticket' } };

/** One product between a simulated GitHub and Hermes. Tests share it, each on a stage of its own. */
export class World {
  stages = 0;

  /** With `runner`, the agents are on a runner that is a process of its own, with that `env` and `config`. */
  static async start({
    product = InProcessProduct,
    github = {},
    dialect = 'C',
    agents = [],
    namedAgents = {},
    env = {},
    config = {},
    idleAgents = 24,
    runner = undefined,
  } = {}) {
    const world = new World();
    world.github = await GithubSimulator.start(github);
    world.hermes = await HermesSimulator.start({ dialect, profiles: {}, maxConcurrentRuns: 0 });
    world.idleAgents = Array.from({ length: idleAgents }, (_, index) => `agent-${index}`);
    world.agents = [
      ...world.idleAgents.map((name) => hermesAgent(world.hermes, name, { githubLogin: `${name}-bot` })),
      ...Object.entries(namedAgents).map(([profile, fields]) => hermesAgent(world.hermes, profile, fields)),
      ...agents,
    ];
    try {
      world.product = await product.start({
        config: { ...config, agents: runner ? [] : world.agents },
        env: { ...RARE_HEARTBEATS, ...env },
      });
      if (runner) {
        world.runner = await prepareRunner(world.product, 'apart', world.agents, runner);
        await world.runner.start();
      }
    } catch (error) {
      // A simulator left listening would keep the worker from ever exiting.
      await world.close();
      throw error;
    }
    world.api = world.product.api;
    return world;
  }

  /** An agent that no other test uses. */
  agent() {
    const profile = this.idleAgents.shift();
    if (!profile) throw new Error('This world has no idle agent left. Raise its `idleAgents`.');
    const { login } = this.github.addUser(`${profile}-bot`);
    const runs = () => this.hermes.runsOf(profile);
    return {
      profile,
      login,
      runs,
      /** Its nth run, counted from 1, once Hermes has it. */
      run: (nth = 1) => eventually(() => (expect(runs().length).toBeGreaterThanOrEqual(nth), runs()[nth - 1])),
    };
  }

  /** A new repository and agent. `seed` fills the repository before it is watched. */
  async stage({ id = `shop-${++this.stages}`, seed = undefined, webhook = true, project = {} } = {}) {
    const stage = new Stage(this, id, this.github.addRepo('acme', id));
    seed?.(stage.repo);
    const saved = await stage.save(project);
    if (webhook) stage.hook = stage.repo.addWebhook({ url: saved.webhookUrl, secret: HOOK_SECRET, ...webhook });
    await stage.polledAfter();
    return stage;
  }

  /** Puts a config file with these sections in force. Its `agents` join those that the world began with. */
  configure({ agents = [], ...sections }) {
    this.product.writeConfig({ ...sections, agents: [...this.agents, ...agents] });
    return this.product.reload();
  }

  /** No agent has had two runs at once, and the product has logged no error. */
  expectNoFault() {
    expect(this.hermes.overlaps).toBe(0);
    expect([...this.product.loggedErrors, ...(this.runner?.loggedErrors ?? [])]).toEqual([]);
  }

  async close() {
    await this.runner?.close();
    await this.product?.close();
    await Promise.all([this.github?.close(), this.hermes?.close()]);
  }
}

export class Stage {
  constructor(world, id, repo) {
    Object.assign(this, { world, id, repo, api: world.api, agent: world.agent() });
  }

  /** Polls only when asked, unless the test says otherwise. It writes with a person's token. */
  async save(fields = {}) {
    const { github } = this.world;
    const base = {
      id: this.id,
      provider: 'github',
      apiUrl: github.url,
      token: github.maintainer.token,
      pollSeconds: 3600,
    };
    const filters = { owner: 'acme', repo: this.id, ...fields.filters };
    return (await this.api.saveProject({ body: { ...base, webhookSecret: HOOK_SECRET, ...fields, filters } })).project;
  }

  async project() {
    return (await this.api.getProject({ path: { id: this.id } })).project;
  }

  async route({ agent = this.agent, ...fields } = {}) {
    return (await this.api.saveRoute({ body: aRoute(this.id, agent.profile, fields) })).route;
  }

  /** Oldest first. */
  async runs() {
    const { runs } = await this.api.listRuns({ query: { projectId: this.id, limit: 200 } });
    return runs.sort((a, b) => a.createdAt.localeCompare(b.createdAt));
  }

  /** Its nth run, counted from 1, once it looks like `shape`. */
  runLike(shape, nth = 1) {
    return eventually(async () => {
      const run = (await this.runs())[nth - 1];
      expect(run).toMatchObject(shape);
      return run;
    });
  }

  /** Newest first. */
  async events(query = {}) {
    return (await this.api.listEvents({ query: { projectId: this.id, limit: 200, ...query } })).events;
  }

  async queue() {
    return (await this.api.listQueue({ query: { limit: 200 } })).requests.filter(
      ({ projectId }) => projectId === this.id,
    );
  }

  queueLike(shapes) {
    return eventually(async () => {
      const queue = await this.queue();
      expect(queue).toMatchObject(shapes);
      return queue;
    });
  }

  /** The writes of its own runs that have yet to land. Those of earlier tests' removed projects stay pending. */
  async pendingEffects() {
    const { effects } = await this.api.listEffects({ query: { status: 'pending', limit: 200 } });
    const ids = effects.length ? (await this.runs()).map(({ id }) => id) : [];
    return effects.filter(({ runId }) => ids.includes(runId));
  }

  /** Resolves once a poll that began after this call has been taken in and decided. */
  async poll() {
    const now = Date.now();
    await this.api.resync();
    await this.polledAfter(now);
    return eventually(async () => {
      const events = await this.events();
      expect(events.filter(({ decision }) => !decision)).toEqual([]);
      return events;
    });
  }

  /** Resolves once a poll that began after that time has been taken in. */
  async polledAfter(time = 0) {
    // No poll ends sooner, and asking in vain would only slow it.
    await pause(LEAST_POLL_MS);
    await eventually(async () => expect(Date.parse((await this.project()).lastPolledAt)).toBeGreaterThan(time));
  }

  /** Resolves once all that has happened so far has had every consequence that it is going to have. */
  async settle() {
    await eventually(async () => {
      await this.hook?.settled();
      // Of a separate process nothing can be seen, and the checks below are then repeated more often.
      await this.world.product.drain?.();
      const [latest] = await this.events({ limit: 1 });
      // Before the poll, so that no write of ours can put what it reads in doubt.
      expect(await this.pendingEffects()).toEqual([]);
      expect((await this.queue()).filter(({ waitingFor }) => waitingFor === 'next')).toEqual([]);
      expect((await this.poll())[0]).toEqual(latest);
    });
  }
}

/** Starts a world for the file's tests. */
export function useWorld(options = undefined) {
  const world = new World();
  beforeAll(async () => Object.assign(world, await World.start(options)));
  afterEach(async () => {
    world.github.faults.clear();
    world.hermes.faults.clear();
    world.hermes.behaviour = undefined;
    for (const { id } of (await world.api.listProjects()).projects) await world.api.deleteProject({ path: { id } });
    await world.api.dropRequests({ body: { status: 'parked' } });
    world.expectNoFault();
  });
  afterAll(() => world.close());
  return world;
}

export const hasLabels = (item, labels) =>
  eventually(() => expect([...item.labels].sort()).toEqual([...labels].sort()));

/** A promise that the test resolves, to hold a simulator's answer until then. */
export function latch() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { opened, open };
}

/** Calls `act` just before the simulator applies its next request, so that a short limit cannot end before it is met. */
export async function beforeNextRequest(simulator, act) {
  const { opened, open } = latch();
  const held = simulator.faults.add({ holdRequest: opened });
  await eventually(() => expect(held.hits).toBe(1));
  act();
  open();
}
