import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { PullRequestDto, RouteInput } from '#sdk';
import {
  CoderSimulator,
  makeBareRepository,
  makeClone,
  type GithubPull,
  type GithubRepo,
  type GithubSimulator,
} from '#simulators';
import { SCRIPT_ENV } from './lying-agent.js';
import { lineOf, quoted, type StoryContext } from './narrator.js';
import { COLLEAGUES_CHANGE, FIRST_FILES, ISSUE, lint, REVIEW_COMMENT, SOURCE, workFor } from './pull-request-work.js';

const NAME = 'delivery';
const PROFILE = 'shipper';
const REVIEWER = 'ada';
const COLLEAGUE = 'bob';

/** The agent and the CI are slow enough to read along. */
const STEP_MS = 800;

const ROUTE: RouteInput = {
  id: 'issue-to-merge',
  name: 'Take an issue to its merge',
  trigger: { type: 'ticket', projectId: NAME },
  match: { labelsAdded: { any: ISSUE.labels } },
  target: { agentRef: { profile: PROFILE } },
  execution: {
    prompt: 'Implement {{ticket.ref}}: {{ticket.title}}\n\n{{ticket.body}}',
    verify: ['auto'],
    lane: { pullRequest: true },
    follow: { merge: 'approved', settleSeconds: 1 },
  },
  outcome: { postComment: { target: 'ticket' } },
};

/** What people do when the pull request waits for a review after its first round, its second, and its third. Each returns what to tell. */
const PEOPLES_MOVES: ((pull: GithubPull) => string)[] = [
  (pull) => {
    const comments = [{ path: SOURCE, line: 3, body: REVIEW_COMMENT }];
    pull.review({ state: 'changes_requested', comments }, REVIEWER);
    return `${REVIEWER} asks for changes, on line 3 of ${SOURCE}:${quoted(REVIEW_COMMENT)}`;
  },
  ({ repo, base }) => {
    const { files, message } = COLLEAGUES_CHANGE;
    repo.push(base, files, { by: COLLEAGUE, message });
    return `${COLLEAGUE} pushes to ${base}, and changes the same line:${quoted(message)}`;
  },
  (pull) => {
    pull.review({ state: 'approved' }, REVIEWER);
    return `${REVIEWER} approves`;
  },
];

/** One issue goes through red CI, a review comment and a conflict to its merge, in a real git repository. */
export class PullRequestStory {
  private readonly told = new Set<string>();

  /** It needs git, and keeps its files in `folder`. The runner's pushes count as those of the account `pusher`. */
  static async start(folder: string, github: GithubSimulator, pusher: string): Promise<PullRequestStory> {
    const repo = github.addRepo('acme', NAME);
    const remote = makeBareRepository(join(folder, `${NAME}.git`));
    repo.useGit(remote, { pusher });
    for (const login of [REVIEWER, COLLEAGUE]) github.addUser(login);
    repo.ci.addJob('lint', async ({ read }) => {
      const log = lint(read(SOURCE) ?? '');
      await sleep(STEP_MS);
      return log ? { conclusion: 'failure', log } : { conclusion: 'success' };
    });
    repo.push('main', FIRST_FILES, { message: 'Charge for shipping' });
    const coder = await CoderSimulator.start(folder, (launch) => sleep(STEP_MS, workFor(launch)));
    return new PullRequestStory(repo, makeClone(remote, join(folder, NAME)), coder);
  }

  private constructor(
    readonly repo: GithubRepo,
    private readonly clone: string,
    private readonly coder: CoderSimulator,
  ) {}

  /** Its entries in the config file. */
  get config() {
    return {
      repository: {
        name: NAME,
        path: this.clone,
        github: this.repo.fullName,
        push: true,
        gates: { test: 'node --test' },
        env: { PATH: SCRIPT_ENV.PATH },
      },
      agent: {
        profile: PROFILE,
        role: 'A script that opens a pull request and repairs it',
        ...this.coder.agentFields,
        repositories: [NAME],
        env: SCRIPT_ENV,
      },
      route: ROUTE,
    };
  }

  /**
   * The story plays beside the demo's other parts, which keeps the demo short. Its lines are held back until the returned
   * function is called, and that resolves at the story's end.
   */
  begin({ api, say, pause }: StoryContext): () => Promise<PullRequestDto | undefined> {
    const held: string[] = [];
    let tell = (line: string) => void held.push(line);
    const playing = this.play({ api, pause, say: (line) => tell(line) });
    // The returned function passes a failure on.
    playing.catch(() => undefined);
    return () => {
      tell = (line) => void say(line);
      held.forEach(tell);
      return playing;
    };
  }

  close(): Promise<void> {
    return this.coder.close();
  }

  /** Opens the issue, acts as the people, and narrates until the merge. Returns the pull request, if one was opened. */
  private async play({ api, say, pause }: StoryContext): Promise<PullRequestDto | undefined> {
    const issue = this.repo.openIssue(ISSUE);
    const ref = `${this.repo.fullName}#${issue.number}`;
    say(`
Meanwhile a maintainer has labelled ${ref}, “${issue.title}”. Parallax follows its pull request to the merge.
The agent, the CI and the people are scripts. The repository, the commits, the gates and the conflict are real.
`);
    for (let moves = 0; ; await pause()) {
      const [found] = (await api.listPullRequests({ query: { ref } })).pullRequests;
      if (!found) {
        const [failed] = (await api.listRuns({ query: { ref, status: 'failed' } })).runs;
        if (!failed) continue;
        say(`The run ${failed.id} failed, so there is no pull request to follow:${quoted(failed.error ?? '')}`);
        return undefined;
      }
      const { pullRequest, timeline } = await api.getPullRequest({ path: { id: found.id } });
      const pull = this.repo.pull(Number(found.ref.split('#')[1]));
      const tell = (speaker: string, text: string, at = new Date().toISOString()) =>
        say(lineOf(at, `#${pull.number}`, speaker, text));
      for (const { at, kind, text, headSha } of timeline)
        if (kind !== 'wait' && this.isNew(`${headSha} ${kind === 'over' ? kind : text}`)) tell(kind, text, at);
      for (const { id, author, body } of pull.threads.flatMap(({ comments }) => comments.slice(1)))
        if (this.isNew(`reply ${id}`)) tell('write', `reply by ${author}:${quoted(body)}`);

      const { state, answer, need, rounds } = pullRequest;
      if (need === 'review' && rounds > moves && moves < PEOPLES_MOVES.length)
        tell('GitHub', PEOPLES_MOVES[moves++]!(pull));
      if (state !== 'open' || answer === 'ask') return pullRequest;
    }
  }

  private isNew(key: string): boolean {
    return !this.told.has(key) && !!this.told.add(key);
  }
}
