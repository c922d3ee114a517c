import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { RouteInput } from '#sdk';
import { HermesSimulator, type HermesRun } from '#simulators';
import { Dice } from './dice.js';
import type { FollowedRepository } from './pull-requests/followed-repository.js';
import { startOnRealServer } from './trackers/real-servers.js';
import { simulatedGithub, simulatedLinear } from './trackers/simulated.js';
import type { DrillItem, DrillTracker, RealServer } from './trackers/tracker.js';

const POLL_SECONDS = 5;
const LINEAR_PERCENT = 20;
const LONGEST_WORK_MS = 400;

export interface Trigger {
  /** The title of its item, which is also its prompt. */
  task: string;
  agent: string;
  item: DrillItem;
  runs: HermesRun[];
}

export const answerTo = (task: string) => `Finished ${task}.`;

/** The outside world: a forge, a simulated Linear if the forge is simulated too, and a Hermes with its agents. The audit relies on nothing else. */
export class World {
  readonly webhookSecret = randomBytes(16).toString('hex');
  readonly triggers = new Map<string, Trigger>();
  readonly trackers: DrillTracker[];
  /** Set before the product starts, if the drill follows pull requests. */
  followed: FollowedRepository | undefined;
  private readonly agentKey = randomBytes(16).toString('hex');
  /** By task. A run can begin before a real forge has answered the call that opened its item. */
  private readonly runs = new Map<string, HermesRun[]>();

  private constructor(
    readonly forge: DrillTracker,
    private readonly linear: DrillTracker | undefined,
    readonly hermes: HermesSimulator,
    readonly agents: string[],
    private readonly seed: string,
  ) {
    this.trackers = linear ? [forge, linear] : [forge];
    hermes.logRequests = false;
    for (const agent of agents) hermes.addProfile(agent, { apiKey: this.agentKey });
    hermes.behaviour = (run) => this.playAgent(run);
  }

  static async start(agents: number, seed: string, server: RealServer | undefined): Promise<World> {
    const names = Array.from({ length: agents }, (_, index) => `agent-${index + 1}`);
    const forge = await (server ? startOnRealServer(server) : simulatedGithub());
    const linear = server ? undefined : await simulatedLinear();
    return new World(forge, linear, await HermesSimulator.start({ maxConcurrentRuns: 0 }), names, seed);
  }

  /** Each agent has a route in each project, for items labelled with its name. */
  get serverConfig(): object {
    const { webhookSecret, followed } = this;
    const projects = this.watched.map(({ project }) => ({ ...project, webhookSecret, pollSeconds: POLL_SECONDS }));
    const routes = this.trackers.flatMap(({ project }) => this.agents.map((agent) => this.routeFor(project.id, agent)));
    return { projects, routes: followed ? [...routes, followed.route] : routes };
  }

  /** All that the product has a project for. */
  get watched(): Pick<DrillTracker, 'project' | 'addWebhook'>[] {
    return this.followed ? [...this.trackers, this.followed] : this.trackers;
  }

  routeFor(projectId: string, profile: string, label = profile): RouteInput {
    return {
      name: `${profile} on ${projectId}`,
      trigger: { type: 'ticket', projectId },
      match: { labelsAdded: { any: [label] } },
      target: { agentRef: { profile } },
      execution: { prompt: '{{ticket.title}}' },
      outcome: { postComment: { target: 'ticket' } },
    };
  }

  /** Call it once for each runner, since it may make that runner's clone. */
  equipRunner(name: string): object {
    const agentOf = (profile: string) => ({
      profile,
      executor: 'hermes',
      baseUrl: this.hermes.baseUrl(profile),
      apiKey: this.agentKey,
    });
    const agents = this.agents.map(agentOf);
    const lanes = this.followed?.equip(name);
    return lanes ? { agents: [...agents, lanes.agent], repositories: [lanes.repository] } : { agents };
  }

  /** Opens an item that has its label at once or just afterwards. May also edit an earlier item, which must start nothing. */
  async trigger(dice: Dice): Promise<void> {
    const agent = dice.pick(this.agents);
    const home = this.linear && dice.chance(LINEAR_PERCENT) ? this.linear : this.forge;
    const hasLabel = dice.chance(50);
    const { task, item } = await this.open(home, agent, hasLabel ? [agent] : []);
    if (!hasLabel) await item.addLabel(agent);

    const { size } = this.triggers;
    const earlier = this.triggers.get(`task ${size - dice.below(Math.min(size, 30))}`)!.item;
    if (dice.chance(15)) await earlier.edit({ body: `Edited at ${task}` });
    if (dice.chance(10)) await earlier.addLabel('needs-thought');
  }

  /** Opens an issue on the forge for a fault that needs its own trigger. Returns its task. */
  async openTask(agent: string, label = agent): Promise<string> {
    return (await this.open(this.forge, agent, [label])).task;
  }

  async refresh(what: 'progress' | 'everything'): Promise<void> {
    await Promise.all(this.trackers.map((tracker) => tracker.refresh(what)));
  }

  /** Returns the addresses of what is left on a real server. */
  async close(isKept: boolean): Promise<string[]> {
    await Promise.all([this.hermes.close(), this.followed?.close()]);
    return (await Promise.all(this.trackers.map((tracker) => tracker.close(isKept)))).flat();
  }

  private async open(home: DrillTracker, agent: string, labels: string[]): Promise<Trigger> {
    const task = `task ${this.triggers.size + 1}`;
    const runs: HermesRun[] = [];
    this.runs.set(task, runs);
    const trigger = { task, agent, runs, item: await home.openIssue({ title: task, labels }) };
    this.triggers.set(task, trigger);
    return trigger;
  }

  private async playAgent(run: HermesRun): Promise<void> {
    const [task = ''] = run.prompt.split('\n', 1);
    this.runs.get(task)?.push(run);
    await sleep(new Dice(`${this.seed} ${task}`).below(LONGEST_WORK_MS));
    run.complete(`PARALLAX_SUMMARY: ${answerTo(task)}`);
  }
}
