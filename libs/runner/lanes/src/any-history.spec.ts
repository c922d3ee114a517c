import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { faultsIn } from '#rules';
import { gitIn } from '../../../../test/support/git-repository.js';
import { MemoryRun } from '../../../../test/support/memory-run.js';
import { useWorkshop } from '../../../../test/support/workshop.js';

const open = useWorkshop();
const ORDER = { key: 'a', verify: ['auto'], push: true };

/** Every commit adds a file with a name of its own, by which its work is known after any rebase. */
const TOOLS = `exec 2>&1
work() { echo "$1" > "agent-$ROUND-$1"; git add "agent-$ROUND-$1"; git commit -qm "$1" && echo "agent-$ROUND-$1" >> "$NOTES/made"; }
edit() { echo "$ROUND $1" > app.txt; git commit -qm "Edit $1" app.txt; }
rival() { git checkout -qb "rival-$ROUND"; edit theirs; git checkout -q -; edit ours; }`;

/** Does what the prompt asks first, as a capable agent would. */
const OBEY = `grep -oE 'git (rebase|merge) [-a-z0-9 ]*[0-9a-f]{40}' "$NOTES/prompt" | while read -r advice; do
  $advice -X theirs; done`;

const UNFINISHED = /^A .* is unfinished\./;

/**
 * What an agent does, and the fault that this may bring. Work that is named `main` belongs in the final commit, and any
 * other only has to be kept. `dropsAll` takes the earlier rounds' work off the branch too.
 */
const ACCIDENTS = {
  none: { script: 'work main' },
  'edit that a new base conflicts with': { script: 'work main; edit ours' },
  locks: { script: 'work main; cd .git; touch index.lock HEAD.lock config.lock refs/heads/parallax/a.lock' },
  'new branch': { script: 'git checkout -qb "fix/$ROUND"; work main' },
  'detached HEAD': { script: 'git checkout -q --detach; work main' },
  'renamed branch': { script: 'git branch -m "renamed-$ROUND"; work main' },
  'deleted branch': { script: 'work main; git checkout -q main; git branch -D parallax/a' },
  'abandoned commit': { script: 'git checkout -q --detach; work aside; git checkout -q parallax/a; work main' },
  'undone commit': { script: 'work aside; git reset -q --hard HEAD~; work main' },
  stash: { script: 'work main; touch "agent-$ROUND-stash"; git stash -qu; echo "agent-$ROUND-stash" >> "$NOTES/made"' },
  bisect: { script: 'work main; git commit -qm Empty --allow-empty; git bisect start HEAD HEAD~2' },
  'emptied index': { script: 'work main; git read-tree --empty' },
  'half a rebase': { script: 'work main; rival; git rebase "rival-$ROUND"', fault: UNFINISHED },
  'commit in half a rebase': { script: 'git rebase -f --exec false HEAD~; work aside', fault: /unfinished|Nothing/ },
  'half a merge': { script: 'work main; rival; git merge "rival-$ROUND"', fault: UNFINISHED },
  'half a cherry-pick': { script: 'work main; rival; git cherry-pick "rival-$ROUND"', fault: UNFINISHED },
  'branch from elsewhere': {
    script: 'work main; git checkout -qb "old-$ROUND" HEAD~; work aside',
    fault: /^The lane is on old-\d+\./,
  },
  'reset behind the base': {
    script: 'work aside; git reset -q --hard main~; work main',
    fault: /does not descend/,
    dropsAll: true,
  },
};

const KILLED = /^The runner restarted while the command ran/;
const PUSHED_MEANWHILE = /Somebody pushed to it during the run/;

const round = fc.record({
  accident: fc.constantFrom(...Object.keys(ACCIDENTS)),
  base: fc.constantFrom('stays', 'moves', 'conflicts'),
  person: fc.constantFrom('waits', 'pushes before', 'pushes before', 'pushes meanwhile'),
  killAt: fc.oneof(
    { arbitrary: fc.constant(undefined), weight: 4 },
    { arbitrary: fc.noBias(fc.integer({ min: 1, max: 130 })), weight: 3 },
    { arbitrary: fc.constant('asleep'), weight: 1 },
  ),
});

/** A lane, a colleague, and what each has committed. */
class History {
  shop = open({ push: true });
  colleague = join(this.shop.repo.folder, 'colleague');
  rounds = 0;
  byPeople = [];
  /** The agent's files that may be off the branch. */
  dropped = [];

  constructor() {
    gitIn(this.shop.repo.folder, 'clone', '--template=', this.shop.repo.remote, this.colleague);
    this.moveBase({ 'base.txt': 'base' });
  }

  get byAgent() {
    return this.shop.note('made')?.split('\n') ?? [];
  }

  moveBase(files) {
    gitIn(this.colleague, 'checkout', '--detach', 'origin/main');
    this.base = this.shop.repo.commit(files, 'Move the base', this.colleague);
    gitIn(this.colleague, 'push', 'origin', 'HEAD:main');
  }

  /** Commits on top of the pushed branch, if there is one, and returns the shell that pushes that. */
  preparePush() {
    if (!this.shop.repo.remoteGit('branch', '--list', 'parallax/a')) return undefined;
    gitIn(this.colleague, 'fetch', 'origin');
    gitIn(this.colleague, 'checkout', '--detach', 'origin/parallax/a');
    const file = `person-${this.rounds}`;
    this.shop.repo.commit({ [file]: 'mine' }, 'Review', this.colleague);
    this.byPeople.push(file);
    return ['-C', this.colleague, 'push', '--quiet', 'origin', 'HEAD:parallax/a'];
  }

  /** A real `kill -9`, after which the next runner takes the run up from its checkpoint. */
  async workAndDie(script, killAt) {
    const { shop } = this;
    const run = new MemoryRun({ lane: ORDER });
    const file = join(shop.notes, 'remains');
    const agent = shop.agentFor(killAt === 'asleep' ? `${script}\necho asleep; exec sleep 600` : script);
    const plan = { dataDir: shop.dataDir, configs: shop.configs, agent, request: run.request, killAt, file };
    const child = spawn(process.execPath, ['test/support/doomed-runner.js', JSON.stringify(plan)], {
      env: { PATH: process.env.PATH, HOME: shop.notes },
      stdio: ['ignore', 'ignore', 'inherit'],
    });
    expect(await once(child, 'exit')).toEqual([null, 'SIGKILL']);
    const { checkpoint, concluded } = JSON.parse(readFileSync(file, 'utf8'));
    shop.restart();
    shop.lanes.reserve(run.request.runId, checkpoint);
    const outcome =
      checkpoint || !concluded ? await shop.start(script, ORDER, {}, Object.assign(run, { checkpoint })).outcome : null;
    return concluded ?? outcome;
  }

  async play({ accident, base, person, killAt }) {
    const { script, fault, dropsAll } = ACCIDENTS[accident];
    this.rounds++;
    if (base !== 'stays') this.moveBase({ [base === 'moves' ? 'base.txt' : 'app.txt']: `base ${this.rounds}\n` });
    const push = person !== 'waits' && this.preparePush();
    if (push && person === 'pushes before') gitIn(this.colleague, ...push);
    const isRacing = push && person === 'pushes meanwhile';
    if (dropsAll) this.dropped = this.byAgent;

    const whole = [`ROUND=${this.rounds}`, TOOLS, isRacing ? `git ${push.join(' ')}` : '', OBEY, script, 'true'].join(
      '\n',
    );
    const outcome = await (killAt ? this.workAndDie(whole, killAt) : this.shop.work(whole, ORDER));
    // The runner may have died before the agent, which does the pushing, had started.
    if (isRacing && !this.filesOnRemote().includes(this.byPeople.at(-1)) && KILLED.test(outcome.error))
      gitIn(this.colleague, ...push);

    const [cause] = outcome.error ? [outcome.error] : faultsIn(outcome.evidence);
    const excuses = [fault, killAt && KILLED, isRacing && PUSHED_MEANWHILE].filter(Boolean);
    if (cause === undefined) this.expectVerified(outcome.evidence);
    else if (!excuses.some((excuse) => excuse.test(cause)))
      throw new Error(`Round ${this.rounds} failed with: ${cause}\n${this.shop.note('prompt')}\n${outcome.output}`);
    this.expectNothingLost();
  }

  filesOnRemote() {
    return this.shop.repo.remoteGit('ls-tree', '--name-only', 'parallax/a').split('\n');
  }

  expectVerified({ lane }) {
    const { folder, remote } = this.shop.repo;
    const fresh = mkdtempSync(join(folder, 'fresh-'));
    gitIn(folder, 'clone', '--template=', '--no-local', '--branch=parallax/a', remote, fresh);
    expect([lane.isPushed, gitIn(fresh, 'rev-parse', 'HEAD')]).toEqual([true, lane.commit]);
    expect(gitIn(fresh, 'merge-base', 'HEAD', this.base)).toBe(this.base);
    expect(readFileSync(join(fresh, 'app.txt'), 'utf8')).not.toContain('<<<<<<<');
    const due = this.byAgent.filter((file) => file.endsWith('-main') && !this.dropped.includes(file));
    expect(readdirSync(fresh)).toEqual(expect.arrayContaining([...due, ...this.byPeople]));
  }

  /** A reflog, or a ref that goes with the lane, does not count as keeping a commit. */
  expectNothingLost() {
    const filesIn = (folder, ...tips) =>
      gitIn(folder, 'log', '--format=', '--name-only', '--ignore-missing', ...tips, '--').split('\n');
    const lane = this.shop.folderOf('a');
    const stashes = existsSync(lane) ? gitIn(lane, 'stash', 'list', '--format=%H').split('\n').filter(Boolean) : [];
    const kept = [
      ...filesIn(this.shop.repo.path, '--branches', '--glob=refs/parallax/dropped'),
      ...(existsSync(lane) ? filesIn(lane, '--branches', 'HEAD', ...stashes) : []),
    ];
    expect(kept).toEqual(expect.arrayContaining(this.byAgent));
    if (this.byPeople.length) expect(this.filesOnRemote()).toEqual(expect.arrayContaining(this.byPeople));
  }
}

const DROPS_A_REVIEW = [{ accident: 'reset behind the base', base: 'moves', person: 'pushes before' }];

// For a longer search, give another seed and more histories.
const { TEST_SEED = '1', TEST_HISTORIES = '4' } = process.env;

it(
  'ends each round verified or with its cause, and loses no commit, whatever agents, people and kills do',
  () =>
    fc.assert(
      fc.asyncProperty(fc.array(round, { minLength: 2, maxLength: 4 }), async (rounds) => {
        const history = new History();
        const calm = { accident: 'none', base: 'stays', person: 'waits' };
        for (const next of [calm, ...rounds, calm]) await history.play(next);
      }),
      { seed: Number(TEST_SEED), numRuns: Number(TEST_HISTORIES), endOnFailure: true, examples: [[DROPS_A_REVIEW]] },
    ),
  Number(TEST_HISTORIES) * 120_000,
);
