import { randomBytes } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Parallax, PullRequestDto } from '#sdk';
import {
  FOLLOW_PERMISSIONS,
  GithubSimulator,
  hasGitForLanes,
  HermesSimulator,
  SlackSimulator,
  WebhookReceiver,
  type GithubItem,
  type GithubRepo,
} from '#simulators';
import { catchLie, setUpLyingAgent, WITHOUT_GIT, type LyingAgent } from './lying-agent.js';
import { openCards } from './cards.js';
import { Narrator } from './narrator.js';
import { inviteTeam } from './people.js';
import { PlatformTeam } from './platform-team.js';
import { BUDGETS, PLATFORM_AGENTS, PLATFORM_ROUTES } from './platform.js';
import { PullRequestStory } from './pull-request-story.js';
import { openRoom } from './room.js';
import {
  AGENTS as SHOP_AGENTS,
  DRAFT_ROUTES,
  ISSUES,
  OUTSIDERS_ISSUE,
  QUESTION,
  ROUTES,
  UNCLEAR_ISSUE,
} from './shop.js';
import { playShopAgents } from './shop-agents.js';
import { BEADS_AGENT, BeadsStory, WITHOUT_BASH } from './beads-story.js';
import { playWorkflowStep, pullOpener, startWorkflows, WORKFLOW_AGENTS } from './workflow-agents.js';

const AGENTS = [...SHOP_AGENTS, ...PLATFORM_AGENTS, ...WORKFLOW_AGENTS, BEADS_AGENT];

/** Parallax's own account on the simulated GitHub. */
const BOT = 'parallax-bot';

const POLL_MS = 250;
const POLL_MS_AFTER_STORY = 1000;

/** The pipeline counts as idle after this many quiet polls. One step hands over to the next in far less time. */
const QUIET_POLLS = 4;

/** What the story created, so that the CLI can point the person to it. */
export interface StoryResult {
  /** The outsider's issue. */
  untrustedRef: string;
  /** The card in review that another waits for. */
  card: number;
  /** The run whose agent was caught in a lie. There is none without git. */
  caughtRunId: string | undefined;
  /** The one that was followed to its merge. There is none without git. */
  pullRequest: PullRequestDto | undefined;
  /** The run whose question is left open. */
  askingRunId: string | undefined;
}

export interface PlayOptions {
  api: Parallax;
  say: (line: string) => void;
  /** Called once, when the opening story has played out. */
  onSettled: (result: StoryResult) => void;
  signal: AbortSignal;
}

const newSecret = () => randomBytes(16).toString('hex');

/** A small company with a simulated GitHub, Hermes, Slack and webhook receiver. Parallax is the caller's to start. */
export class Demo {
  private readonly hermesKey = newSecret();
  private readonly webhookSecret = newSecret();
  private readonly signals = new EventEmitter();
  private readonly repo: GithubRepo;
  private readonly platform: PlatformTeam;
  private readonly token: string;
  private readonly slackUrl: string;

  /** It keeps its files in `folder`, which the caller removes. */
  static async start(folder: string): Promise<Demo> {
    const github = await GithubSimulator.start();
    const hasGit = hasGitForLanes();
    return new Demo(
      hasGit ? setUpLyingAgent(folder) : undefined,
      hasGit ? await PullRequestStory.start(folder, github, BOT) : undefined,
      await BeadsStory.start(),
      github,
      await HermesSimulator.start(),
      await SlackSimulator.start(),
      await WebhookReceiver.start(),
    );
  }

  private constructor(
    private readonly lyingAgent: LyingAgent | undefined,
    private readonly pullRequestStory: PullRequestStory | undefined,
    private readonly beadsStory: BeadsStory | undefined,
    private readonly github: GithubSimulator,
    private readonly hermes: HermesSimulator,
    private readonly slack: SlackSimulator,
    private readonly receiver: WebhookReceiver,
  ) {
    github.logRequests = hermes.logRequests = slack.logRequests = receiver.logRequests = false;
    this.slackUrl = slack.addChannel().url;
    receiver.secret = `whsec_${randomBytes(32).toString('base64')}`;
    this.platform = new PlatformTeam(github);
    this.repo = github.addRepo('acme', 'shop');
    this.token = github.addUser(BOT, { permissions: FOLLOW_PERMISSIONS }).token;
    github.addUser(OUTSIDERS_ISSUE.by, { role: 'read' });
    for (const { title, body } of ISSUES) this.repo.openIssue({ title, body });
    for (const { profile, githubLogin } of AGENTS) {
      github.addUser(githubLogin);
      hermes.addProfile(profile, { apiKey: this.hermesKey });
    }
    const shopAgents = playShopAgents(this.repo, once(this.signals, 'line-seen'));
    const openPull = pullOpener(this.platform.repo, github.url);
    hermes.behaviour = (run) =>
      playWorkflowStep(run, openPull) ?? beadsStory?.play(run) ?? this.platform.play(run) ?? shopAgents(run);
  }

  /** The contents of a config file that points Parallax at the simulators. */
  get config(): object {
    const { lyingAgent, github, hermes, receiver, token, webhookSecret, hermesKey: apiKey } = this;
    const beadsStory = this.beadsStory ? [this.beadsStory.config] : [];
    const pullRequestStory = this.pullRequestStory ? [this.pullRequestStory.config] : [];
    const inLanes = [...(lyingAgent ? [lyingAgent] : []), ...pullRequestStory];
    return {
      agents: [
        ...AGENTS.map((agent) => ({ ...agent, executor: 'hermes', baseUrl: hermes.baseUrl(agent.profile), apiKey })),
        ...inLanes.map(({ agent }) => agent),
      ],
      repositories: inLanes.map(({ repository }) => repository),
      beads: beadsStory.map(({ store }) => store),
      projects: [
        ...this.repos.map(({ owner, name }) => ({
          id: name,
          provider: 'github',
          filters: { owner, repo: name },
          apiUrl: github.url,
          token,
          webhookSecret,
          pollSeconds: 5,
        })),
        ...beadsStory.map(({ project }) => project),
      ],
      routes: [...ROUTES, ...[...beadsStory, ...pullRequestStory].map(({ route }) => route)],
      slack: { webhookUrl: this.slackUrl, report: { at: '08:00', timeZone: 'UTC' } },
      webhooks: [
        {
          id: 'reports',
          description: 'Weekly report',
          url: `${receiver.url}/runs`,
          secret: receiver.secret,
          events: ['run.completed', 'run.failed'],
        },
      ],
    };
  }

  /** The contents of a route file that differs from the routes in force. */
  get draft(): object {
    return { routes: DRAFT_ROUTES };
  }

  get firstRef(): string {
    return this.refOf(this.repo.item(1));
  }

  get openIssueCommand(): string {
    const issue = JSON.stringify({ title: 'The basket empties after login', labels: ['triage'] });
    const url = `${this.github.url}/repos/${this.repo.fullName}/issues`;
    return `curl -fsS -o /dev/null -H 'Authorization: Bearer ${this.github.maintainer.token}' \\\n      --data '${issue}' \\\n      ${url}`;
  }

  /** Acts as a maintainer and an outsider would, and narrates until `signal` aborts, which rejects. */
  async play({ api, say, onSettled, signal }: PlayOptions): Promise<never> {
    const pause = (ms = POLL_MS) => sleep(ms, undefined, { signal });
    for (const body of PLATFORM_ROUTES) await api.saveRoute({ body });
    await api.saveBudgets({ body: BUDGETS });
    for (const repo of this.repos) {
      const readProject = async () => (await api.getProject({ path: { id: repo.name } })).project;
      // A label that is there at the first poll is backlog, and would not fire a `labelsAdded` route.
      while (!(await readProject()).lastPolledAt) await pause();
      if (repo !== this.platform.repo)
        repo.addWebhook({ url: (await readProject()).webhookUrl, secret: this.webhookSecret });
    }
    await inviteTeam(api);
    await startWorkflows(api);
    this.platform.openWork(signal).catch((error: unknown) => {
      if (!signal.aborted) throw error;
    });

    say(
      `A maintainer labels ${ISSUES.length} issues of ${this.repo.fullName}. What follows is read back as it happens.\n`,
    );
    ISSUES.forEach(({ label }, index) => this.repo.item(index + 1).addLabel(label));

    const narrator = new Narrator(api, this.repo, say, () => this.signals.emit('line-seen'));
    const narrateUntilQuiet = async (issue: GithubItem) => {
      const toldBefore = narrator.decisionsOn(this.refOf(issue));
      for (let quiet = 0; quiet < QUIET_POLLS; await pause()) {
        const isBusy = await narrator.catchUp();
        quiet = isBusy || narrator.decisionsOn(this.refOf(issue)) === toldBefore ? 0 : quiet + 1;
      }
    };
    const first = this.repo.item(1);
    await narrateUntilQuiet(first);

    // The cards are opened only now, since their requests would otherwise change the queues that the story describes.
    const card = await openCards(api);
    const tellPullRequest = this.pullRequestStory?.begin({ api, say, pause });

    say('\nAn outsider opens an issue from a template, which puts the triage label on it.\n');
    const untrusted = this.repo.openIssue(OUTSIDERS_ISSUE);
    await narrateUntilQuiet(untrusted);

    say(`\nA maintainer asks a question with ${QUESTION.command}, in a comment on #${first.number}.\n`);
    first.comment(`${QUESTION.command} ${QUESTION.text}`);
    await narrateUntilQuiet(first);

    say(
      '\nAn issue leaves a decision open, so its agent asks. The question waits for you, and holds no agent meanwhile.\n',
    );
    const unclear = this.repo.openIssue(UNCLEAR_ISSUE);
    await narrateUntilQuiet(unclear);
    const [asking] = (await api.listRuns({ query: { ref: this.refOf(unclear) } })).runs;

    if (!this.lyingAgent) say(WITHOUT_GIT);
    const caughtRunId = this.lyingAgent && (await catchLie({ api, say, pause }));
    const pullRequest = await tellPullRequest?.();

    if (this.beadsStory) await this.beadsStory.workThrough({ api, say, pause });
    else say(WITHOUT_BASH);

    await openRoom(api, ['triager', 'developer']);
    say(this.describeIssues([...this.repo.items.slice(0, ISSUES.length), untrusted, unclear]));
    say(
      `Three more agents have been busy in ${this.platform.repo.fullName}, and one waits for your approval. A workflow's plan waits for it too. The dashboard shows them, and so does the verb "tui". In the room #general, triager answers a mention.\n`,
    );
    onSettled({ untrustedRef: this.refOf(untrusted), card, caughtRunId, pullRequest, askingRunId: asking?.id });
    for (; ; await pause(POLL_MS_AFTER_STORY)) await narrator.catchUp();
  }

  async close(): Promise<void> {
    await Promise.all([this.github, this.hermes, this.slack, this.receiver].map((simulator) => simulator.close()));
    await this.pullRequestStory?.close();
    await this.beadsStory?.close();
  }

  /** Each is watched by a project of its name. */
  private get repos(): GithubRepo[] {
    return [this.repo, this.platform.repo, ...(this.pullRequestStory ? [this.pullRequestStory.repo] : [])];
  }

  private refOf({ number }: GithubItem): string {
    return `${this.repo.fullName}#${number}`;
  }

  private describeIssues(issues: GithubItem[]): string {
    const lines = issues.map((issue) => {
      return `  #${issue.number} ${issue.title}\n     labels: ${issue.labels.join(', ')} · comments: ${issue.comments.length}`;
    });
    return `\nThe issues on the simulated GitHub now:\n\n${lines.join('\n')}\n`;
  }
}
