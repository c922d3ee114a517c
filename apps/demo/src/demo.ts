import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Parallax } from '#sdk';
import { GithubSimulator, HermesSimulator, type GithubItem, type GithubRepo } from '#simulators';
import { Narrator } from './narrator.js';
import { AGENTS, DRAFT_ROUTES, ISSUES, OUTSIDERS_ISSUE, PROJECT_ID, QUESTION, ROUTES } from './shop.js';
import { simulatedAgents } from './simulated-agents.js';

const LOOK_EVERY_MS = 250;

/** One step of the pipeline hands over to the next in far less than this many looks. */
const QUIET_LOOKS = 4;

export interface Audience {
  api: Parallax;
  say: (line: string) => void;
  /** Called once, when the opening story has played out, with the ref of the outsider's issue. */
  onSettled: (untrustedRef: string) => void;
  signal: AbortSignal;
}

const newSecret = () => randomBytes(16).toString('hex');

/** A small shop on a simulated GitHub, with agents on a simulated Hermes. Parallax itself is the caller's to start. */
export class Demo {
  private readonly hermesKey = newSecret();
  private readonly webhookSecret = newSecret();
  private readonly repo: GithubRepo;
  private readonly token: string;

  static async start(): Promise<Demo> {
    return new Demo(await GithubSimulator.start(), await HermesSimulator.start());
  }

  private constructor(
    private readonly github: GithubSimulator,
    private readonly hermes: HermesSimulator,
  ) {
    github.logRequests = hermes.logRequests = false;
    this.repo = github.addRepo('acme', 'shop');
    this.token = github.addUser('parallax-bot').token;
    github.addUser(OUTSIDERS_ISSUE.by, { role: 'read' });
    for (const { title, body } of ISSUES) this.repo.openIssue({ title, body });
    for (const { profile, githubLogin } of AGENTS) {
      github.addUser(githubLogin);
      hermes.addProfile(profile, { apiKey: this.hermesKey });
    }
    hermes.behaviour = simulatedAgents(this.repo);
  }

  /** The contents of a config file that points Parallax at the simulators. */
  get config(): object {
    const { github, hermes, repo, token, webhookSecret, hermesKey: apiKey } = this;
    const filters = { owner: repo.owner, repo: repo.name };
    return {
      agents: AGENTS.map((agent) => ({ ...agent, executor: 'hermes', baseUrl: hermes.baseUrl(agent.profile), apiKey })),
      projects: [
        { id: PROJECT_ID, provider: 'github', filters, apiUrl: github.url, token, webhookSecret, pollSeconds: 5 },
      ],
      routes: ROUTES,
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
  async play({ api, say, onSettled, signal }: Audience): Promise<never> {
    const pause = () => sleep(LOOK_EVERY_MS, undefined, { signal });
    const readProject = async () => (await api.getProject({ path: { id: PROJECT_ID } })).project;
    // A label that is there at the first poll is backlog, and adds nothing.
    while (!(await readProject()).lastPolledAt) await pause();
    this.repo.addWebhook({ url: (await readProject()).webhookUrl, secret: this.webhookSecret });

    say(
      `A maintainer labels ${ISSUES.length} issues of ${this.repo.fullName}. What follows is read back as it happens.\n`,
    );
    ISSUES.forEach(({ label }, index) => this.repo.item(index + 1).addLabel(label));

    const narrator = new Narrator(api, this.repo, say);
    const narrateUntilQuiet = async (issue: GithubItem) => {
      const toldBefore = narrator.decisionsOn(this.refOf(issue));
      for (let quiet = 0; quiet < QUIET_LOOKS; await pause()) {
        const isBusy = await narrator.catchUp();
        quiet = isBusy || narrator.decisionsOn(this.refOf(issue)) === toldBefore ? 0 : quiet + 1;
      }
    };
    const first = this.repo.item(1);
    await narrateUntilQuiet(first);

    say('\nAn outsider opens an issue from a template, which puts the triage label on it.\n');
    const untrusted = this.repo.openIssue(OUTSIDERS_ISSUE);
    await narrateUntilQuiet(untrusted);

    say(`\nA maintainer asks a question with ${QUESTION.command}, in a comment on #${first.number}.\n`);
    first.comment(`${QUESTION.command} ${QUESTION.text}`);
    await narrateUntilQuiet(first);

    say(this.describeIssues([...this.repo.items.slice(0, ISSUES.length), untrusted]));
    onSettled(this.refOf(untrusted));
    for (; ; await pause()) await narrator.catchUp();
  }

  async close(): Promise<void> {
    await Promise.all([this.github.close(), this.hermes.close()]);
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
