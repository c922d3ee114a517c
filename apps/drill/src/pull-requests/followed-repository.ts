import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { RouteInput } from '#sdk';
import {
  CoderSimulator,
  FOLLOW_PERMISSIONS,
  GithubSimulator,
  makeBareRepository,
  makeClone,
  type CoderLaunch,
  type GithubPull,
  type GithubRepo,
} from '#simulators';
import { Dice } from '../dice.js';
import { BROKEN, complaintAbout, fileOf, MENDED, taskIn, workOn, type Change, type Trouble } from './change.js';

const ID = 'pulls';
const AGENT = 'coder';
const CHECK = 'test';
const LONGEST_STEP_MS = 800;

export const PARALLAX_LOGIN = 'parallax';
export const REVIEWER = 'reviewer';
const COLLEAGUE = 'colleague';

const ROUTE: RouteInput = {
  name: 'From issue to merge',
  trigger: { type: 'ticket', projectId: ID },
  match: { labelsAdded: { any: [AGENT] } },
  target: { agentRef: { profile: AGENT } },
  execution: {
    prompt: 'Make {{ticket.title}}.',
    verify: ['auto'],
    lane: { pullRequest: true },
    follow: { merge: 'approved', settleSeconds: 0 },
  },
};

/** A repository on real git and a simulated GitHub of its own, with its CI, its people and a coding agent. */
export class FollowedRepository {
  readonly changes: Change[] = [];
  readonly repo: GithubRepo;
  readonly project;
  readonly route = ROUTE;
  private readonly remote: string;
  private readonly gateLog: string;
  private readonly dice: Dice;
  private coder!: CoderSimulator;

  static async start(folder: string, seed: string): Promise<FollowedRepository> {
    const followed = new FollowedRepository(await GithubSimulator.start(), folder, seed);
    followed.coder = await CoderSimulator.start(folder, (launch) => followed.playAgent(launch));
    return followed;
  }

  private constructor(
    readonly github: GithubSimulator,
    private readonly folder: string,
    seed: string,
  ) {
    this.dice = new Dice(`${seed} delays`);
    github.logRequests = false;
    const { token } = github.addUser(PARALLAX_LOGIN, { permissions: FOLLOW_PERMISSIONS });
    for (const login of [REVIEWER, COLLEAGUE]) github.addUser(login);
    const repo = (this.repo = github.addRepo('drill', ID));
    this.project = { id: ID, provider: 'github', apiUrl: github.url, token, filters: { owner: repo.owner, repo: ID } };
    this.remote = makeBareRepository(join(folder, `${ID}.git`));
    this.gateLog = join(folder, 'gates.log');
    writeFileSync(this.gateLog, '');
    // The base has no protection, so nothing but Parallax keeps a bad head from being merged.
    repo.useGit(this.remote, { pusher: PARALLAX_LOGIN });
    repo.ci.addJob(CHECK, ({ sha }) => this.playCi(sha));
    repo.beforeMerge = (pull) => this.meetMerge(pull);
    repo.push('main', { 'README.md': 'The fault drill.\n' });
  }

  /** Each commit that a gate has run on, followed by its parents. */
  get gated(): string[][] {
    return (readFileSync(this.gateLog, 'utf8').match(/.+/g) ?? []).map((line) => line.split(' '));
  }

  /** Makes a clone for that runner, and returns its entries in the runner's config. Only the drill's own scripts run, so they need no sandbox. */
  equip(runner: string) {
    const { owner, repo } = this.project.filters;
    const repository = {
      name: ID,
      path: makeClone(this.remote, join(this.folder, `${runner}-clone`)),
      github: `${owner}/${repo}`,
      push: true,
      gates: { record: `git log -1 --format='%H %P' >>"$GATE_LOG"` },
      env: { GATE_LOG: this.gateLog },
      isolation: 'none',
    };
    const agent = { profile: AGENT, ...this.coder.agentFields, repositories: [ID], concurrency: 2, isolation: 'none' };
    return { repository, agent };
  }

  addWebhook(secret: string) {
    return Promise.resolve(this.repo.addWebhook({ url: '', secret }));
  }

  open(troubles: Trouble[]): Change {
    const task = `change ${this.changes.length + 1}`;
    const issue = this.repo.openIssue({ title: task, labels: [AGENT] });
    const change: Change = { task, issue, troubles, met: new Set(), pulls: [], launches: [], repeatedMerges: 0 };
    this.changes.push(change);
    return change;
  }

  /** Lets the people act on each pull request and each head that is new since the last call. */
  playPeople(): void {
    for (const pull of this.repo.openPulls) {
      const change = this.changeOf(pull);
      if (!change) continue;
      if (this.meets(change, 'conflict'))
        this.repo.push(pull.base, { [fileOf(change, 'conflict')]: "a colleague's\n" }, { by: COLLEAGUE });
      if (!pull.reviews.all.some(({ author, sha }) => author === REVIEWER && sha === pull.headSha))
        this.review(change, pull);
    }
  }

  /** It is merged, its issue is closed, and its branch is gone. */
  hasEnded({ issue, pulls }: Change): boolean {
    return issue.state === 'closed' && pulls.some(({ merged, head }) => merged && !this.repo.git.tip(head));
  }

  async close(): Promise<void> {
    await Promise.all([this.github.close(), this.coder.close()]);
  }

  /** The reviewer pays no heed to CI, and so approves red heads too. */
  private review(change: Change, pull: GithubPull): void {
    const path = fileOf(change, 'review');
    const isContent = !change.troubles.includes('review') || this.repo.git.read(pull.headSha, path) === MENDED;
    if (this.meets(change, 'review'))
      pull.review({ state: 'changes_requested', comments: [{ path, line: 1, body: complaintAbout(path) }] }, REVIEWER);
    else if (isContent) pull.review({ state: 'approved' }, REVIEWER);
  }

  private meetMerge(pull: GithubPull): void {
    const change = this.changeOf(pull);
    if (!change) return;
    if (pull.merged) return void change.repeatedMerges++;
    if (this.meets(change, 'race')) pull.push(COLLEAGUE, { [fileOf(change, 'race')]: `${BROKEN}\n` });
    change.wasGreen = this.repo.checks.resultOf(pull.headSha, CHECK) === 'passed';
  }

  /** True once for each trouble that the change is to have. */
  private meets({ troubles, met }: Change, trouble: Trouble): boolean {
    return troubles.includes(trouble) && !met.has(trouble) && !!met.add(trouble);
  }

  /** Finds the change by the files in the pull request, and lists the pull request there. */
  private changeOf(pull: GithubPull): Change | undefined {
    const known = this.changes.find(({ pulls }) => pulls.includes(pull));
    if (known) return known;
    const paths = pull.files.map(({ path }) => path);
    const change = this.changes.find((candidate) => paths.includes(fileOf(candidate, 'review')));
    change?.pulls.push(pull);
    return change;
  }

  private async playCi(sha: string) {
    const { git } = this.repo;
    const broken = git.changes(git.tip('main')!, sha).filter(({ patch }) => patch.includes(`+${BROKEN}`));
    for (const change of this.changes)
      if (broken.some(({ path }) => path === fileOf(change, 'red'))) change.met.add('red');
    await sleep(this.dice.below(LONGEST_STEP_MS));
    const log = broken.map(({ path }) => complaintAbout(path)).join('\n');
    return { conclusion: broken.length ? 'failure' : 'success', log } as const;
  }

  private async playAgent(launch: CoderLaunch) {
    const change = this.changes.find(({ task }) => task === taskIn(launch.prompt));
    if (!change) throw new Error('The prompt names no change.');
    change.launches.push(launch);
    await sleep(LONGEST_STEP_MS / 4 + this.dice.below(LONGEST_STEP_MS / 2));
    return workOn(change, launch);
  }
}
