import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { answerTo } from '#apps/drill';
import { GithubSimulator, HermesSimulator } from '#simulators';
import { onCleanup } from '../scripts/support/cleanup.js';
import { waitFor } from '../scripts/support/wait-for.js';

/** Next to nothing, yet long enough that two runs of one agent could be seen to overlap. */
const AGENT_WORKS_MS = 5;

const secret = () => randomBytes(16).toString('hex');

/** Everything outside a contender: a repository and its agents. Both are in this process, so one clock times both. */
export class World {
  webhookSecret = secret();
  agentKey = secret();
  /** By `task`, the ref of their issue: `{ task, item, agent, runs, sentAt, startedAt, endedAt }`. */
  triggers = new Map();
  /** Offered by the runner, and wanted by no route. */
  spareAgent = 'spare';
  refusedWebhooks = 0;

  /** The issues exist before the contender does, so a trigger is one label and one webhook. */
  static async start({ agents, issues, otherProjects = [] }) {
    const world = new World();
    world.github = await GithubSimulator.start();
    world.hermes = await HermesSimulator.start({ maxConcurrentRuns: 0, behaviour: (run) => world.#playAgent(run) });
    onCleanup(() => Promise.all([world.github.close(), world.hermes.close()]));

    world.agents = Array.from({ length: agents }, (_, index) => `agent-${index + 1}`);
    for (const agent of [...world.agents, world.spareAgent]) world.hermes.addProfile(agent, { apiKey: world.agentKey });
    world.repo = world.github.addRepo('acme', 'shop');
    world.otherRepos = otherProjects.map((name) => world.github.addRepo('acme', name));
    world.openIssues(issues);
    return world;
  }

  openIssues(count) {
    for (let opened = 0; opened < count; opened++)
      this.repo.openIssue({ title: `Task ${this.repo.items.length + 1}`, body: 'Do it.' });
  }

  connect(contender) {
    this.contender = contender;
    this.webhook = this.repo.addWebhook({ url: contender.webhookUrl, secret: this.webhookSecret });
  }

  /** Labels the next issue with the name of an agent, by default the next. Its run lasts until `work` resolves. */
  trigger({
    agent = this.agents[this.triggers.size % this.agents.length],
    work = () => sleep(AGENT_WORKS_MS),
    byWebhook = true,
  } = {}) {
    const item = this.repo.item(this.triggers.size + 1);
    const trigger = { task: `${this.repo.fullName}#${item.number}`, item, agent, work, runs: [] };
    this.triggers.set(trigger.task, trigger);

    // Held for a moment, so that the time taken to build and sign the payload is not counted.
    const { mode } = this.webhook;
    this.webhook.mode = byWebhook ? 'hold' : 'drop';
    trigger.item.addLabel(trigger.agent);
    this.webhook.mode = mode;
    trigger.sentAt = performance.now();
    if (byWebhook) void this.webhook.deliver(this.webhook.deliveries.at(-1));
    return trigger;
  }

  /** Whether its run is over and, if the contender writes back, the issue shows that. */
  isFinished({ item, runs }) {
    if (runs[0]?.status !== 'completed') return false;
    const has = (label) => item.labels.includes(label);
    return (
      !this.contender.writesBack || (item.comments.length > 0 && has('parallax:done') && !has('parallax:in-progress'))
    );
  }

  async untilFinished(triggers) {
    const unfinished = () => triggers.filter((trigger) => !this.isFinished(trigger));
    const check = () => {
      for (const child of Object.values(this.contender.processes))
        if (child.status !== undefined) throw child.failure();
      return triggers.every((trigger) => this.isFinished(trigger));
    };
    await waitFor('every run and write-back', check, 60_000 + 500 * triggers.length).catch((error) => {
      throw new Error(`${unfinished().length} trigger(s) did not finish, such as ${unfinished()[0]?.task}`, {
        cause: error,
      });
    });
  }

  /** Resolves once no webhook is in flight and neither simulator has been called for `quietMs`. */
  async untilQuiet(quietMs) {
    const calls = () => this.github.requests.length + this.hermes.requests.length;
    await waitFor('the contender to go quiet', async () => {
      await this.webhook.settled();
      const before = calls();
      await sleep(quietMs);
      return calls() === before;
    });
  }

  /** Empties the simulators' logs of requests and answered webhooks, which a long run would fill this process with. */
  forgetTraffic() {
    this.github.requests.length = this.hermes.requests.length = 0;
    for (const delivery of this.webhook.deliveries.splice(0)) {
      if (delivery.error || delivery.status >= 300) this.refusedWebhooks++;
      else if (!delivery.status) this.webhook.deliveries.push(delivery);
    }
  }

  async #playAgent(run) {
    const startedAt = performance.now();
    const trigger = this.triggers.get(/^Work on (\S+)/.exec(run.prompt)?.[1]);
    if (!trigger) return run.fail('Nobody asked for this run.');
    trigger.runs.push(run);
    trigger.startedAt ??= startedAt;
    await trigger.work();
    trigger.endedAt = performance.now();
    run.complete(`PARALLAX_SUMMARY: ${answerTo(trigger.task)}`);
  }
}
