import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { MARKERS } from '#rules';
import type { RouteInput } from '#sdk';
import {
  GithubSimulator,
  HermesSimulator,
  LinearSimulator,
  type GithubItem,
  type HermesRun,
  type LinearIssue,
} from '#simulators';
import { Dice } from './dice.js';

const POLL_SECONDS = 5;
const LINEAR_PERCENT = 20;
const LONGEST_WORK_MS = 400;

export interface Trigger {
  /** The title of its item, which is also its prompt. */
  task: string;
  agent: string;
  item: GithubItem | LinearIssue;
  runs: HermesRun[];
}

export const answerTo = (task: string) => `Finished ${task}.`;

export const isSettled = ({ item: { labels } }: Trigger) =>
  labels.includes(MARKERS.done) || labels.includes(MARKERS.failed);

/** The simulated outside world: two trackers, and a Hermes with its agents. The audit relies on nothing else. */
export class World {
  readonly webhookSecret = randomBytes(16).toString('hex');
  readonly triggers = new Map<string, Trigger>();
  private readonly agentKey = randomBytes(16).toString('hex');
  readonly repo;
  readonly team;

  private constructor(
    readonly github: GithubSimulator,
    readonly linear: LinearSimulator,
    readonly hermes: HermesSimulator,
    readonly agents: string[],
    private readonly seed: string,
  ) {
    for (const simulator of [github, linear, hermes]) simulator.logRequests = false;
    for (const agent of agents) hermes.addProfile(agent, { apiKey: this.agentKey });
    hermes.behaviour = (run) => this.playAgent(run);
    this.repo = github.addRepo('drill', 'shop');
    this.team = linear.addTeam('ENG');
  }

  static async start(agents: number, seed: string): Promise<World> {
    const names = Array.from({ length: agents }, (_, index) => `agent-${index + 1}`);
    const hermes = await HermesSimulator.start({ maxConcurrentRuns: 0 });
    return new World(await GithubSimulator.start(), await LinearSimulator.start(), hermes, names, seed);
  }

  /** Each agent has a route in each project, for items labelled with its name. */
  get serverConfig(): object {
    const { github, linear, repo, webhookSecret } = this;
    const projects = [
      { id: 'github', filters: { owner: repo.owner, repo: repo.name }, tracker: github },
      { id: 'linear', filters: { team: this.team.key }, tracker: linear },
    ].map(({ tracker, ...project }) => ({
      ...project,
      provider: project.id,
      apiUrl: tracker.url,
      token: tracker.maintainer.token,
      webhookSecret,
      pollSeconds: POLL_SECONDS,
    }));
    const routes = projects.flatMap(({ id }) => this.agents.map((profile) => this.routeFor(id, profile)));
    return { projects, routes };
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

  get runnerConfig(): object {
    const agentOf = (profile: string) => ({
      profile,
      executor: 'hermes',
      baseUrl: this.hermes.baseUrl(profile),
      apiKey: this.agentKey,
    });
    return { agents: this.agents.map(agentOf) };
  }

  /** Opens an item that has its label at once or just afterwards. May also edit an earlier item, which must start nothing. */
  trigger(dice: Dice): void {
    const { size } = this.triggers;
    const [task, agent] = [`task ${size + 1}`, dice.pick(this.agents)];
    const home = dice.chance(LINEAR_PERCENT) ? this.team : this.repo;
    const item = home.openIssue({ title: task, labels: dice.chance(50) ? [agent] : [] });
    this.triggers.set(task, { task, agent, item, runs: [] });
    if (!item.labels.includes(agent)) item.addLabel(agent);

    const earlier = this.triggers.get(`task ${size + 1 - dice.below(Math.min(size + 1, 30))}`)!.item;
    if (dice.chance(15)) earlier.edit({ body: `Edited at ${task}` });
    if (dice.chance(10)) earlier.addLabel('needs-thought');
  }

  /** Opens a GitHub issue for a fault that needs its own trigger. Returns its task. */
  openTask(agent: string, label = agent): string {
    const task = `task ${this.triggers.size + 1}`;
    this.triggers.set(task, { task, agent, item: this.repo.openIssue({ title: task, labels: [label] }), runs: [] });
    return task;
  }

  close(): Promise<unknown> {
    return Promise.all([this.github.close(), this.linear.close(), this.hermes.close()]);
  }

  private async playAgent(run: HermesRun): Promise<void> {
    const [task = ''] = run.prompt.split('\n', 1);
    this.triggers.get(task)?.runs.push(run);
    await sleep(new Dice(`${this.seed} ${task}`).below(LONGEST_WORK_MS));
    run.complete(`PARALLAX_SUMMARY: ${answerTo(task)}`);
  }
}
