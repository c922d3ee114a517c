import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../support/eventually.js';
import { gitIn } from '../support/git-repository.js';
import { scratchFolder } from '../support/storage.js';
import { simulatedGithub } from '../sources/simulated-github.js';
import { aRoute, HOOK_SECRET, labelled, Stage } from '../support/world.js';

/** The gate fails if a `.txt` file says "broken", or if two of them say "alone". */
export const SHOP_FILES = {
  'app.txt': 'one\n',
  'cart.test.js': 'expect(total).toBe(3);\n',
  'check.sh':
    'if grep broken *.txt; then exit 1; fi\n[ "$(grep -l alone *.txt | wc -l)" -lt 2 ] || { echo "two are alone"; exit 1; }\n',
};

/** The task's title, which every round and fix repeats, picks the scripts. Each launch runs the next one. */
const AGENT = `p=$(cat); d="$SCRIPTS/$(printf '%s\\n' "$p" | sed -n 's/^TASK: //p' | tail -n 1)"
n=$(($(ls "$d" | grep -c 'prompt$') + 1)); cp -R "$PARALLAX_CONTEXT" "$d/$n.context"; printf '%s' "$p" > "$d/$n.tmp"; mv "$d/$n.tmp" "$d/$n.prompt"
save() { git add -A && git commit -qm "$1"; }
merge_base() { git merge -q --no-edit "$(printf '%s\\n' "$p" | sed -n 's/^Merge the base branch: git merge //p')" > /dev/null; }
await_test() { until [ -e "$d/go-on" ]; do sleep 0.05; done; }
. "$d/$n.sh"`;

/** A lane agent that runs shell scripts. They can call `save MESSAGE`, `merge_base` and `await_test`. */
export class ScriptedAgent {
  folder = realpathSync(scratchFolder());

  constructor(profile, repository, fields = {}) {
    this.profile = profile;
    const env = { SCRIPTS: this.folder };
    this.config = {
      profile,
      executor: 'command',
      command: ['sh', '-c', AGENT],
      repositories: [repository],
      env,
      ...fields,
    };
  }

  /** What it does at its first launch for the task with this title, at its second, and so on. */
  plan(title, ...scripts) {
    mkdirSync(join(this.folder, title), { recursive: true });
    scripts.forEach((script, index) => writeFileSync(join(this.folder, title, `${index + 1}.sh`), script));
  }

  /** Ends the `await_test` of that task's scripts. */
  goOn(title) {
    writeFileSync(join(this.folder, title, 'go-on'), '');
  }

  /** The prompt and the context files of each launch for that task. */
  launches(title) {
    const read = (...path) => readFileSync(join(this.folder, title, ...path), 'utf8');
    const count = readdirSync(join(this.folder, title)).filter((name) => name.endsWith('.prompt')).length;
    return Array.from({ length: count }, (_, index) => {
      const context = `${index + 1}.context`;
      const names = existsSync(join(this.folder, title, context)) ? readdirSync(join(this.folder, title, context)) : [];
      return {
        prompt: read(`${index + 1}.prompt`),
        files: Object.fromEntries(names.map((name) => [name, read(context, name)])),
      };
    });
  }
}

/** A project on any `ForgeDriver`, whose pull requests are followed. */
export class FollowedShop extends Stage {
  constructor(world, forge) {
    super(world, forge.project.id, forge.repo);
    this.forge = forge;
    this.slug = `${forge.project.filters.owner}/${forge.project.filters.repo}`;
  }

  /** A simulated repository sends webhooks. For any other forge, give a short `pollSeconds`. */
  static async open(world, forge, project = {}) {
    const shop = new FollowedShop(world, forge);
    const body = { ...forge.project, pollSeconds: 3600, webhookSecret: HOOK_SECRET, ...project };
    const { webhookUrl } = (await world.api.saveProject({ body })).project;
    if (!project.pollSeconds) shop.hook = forge.repo.addWebhook({ url: webhookUrl, secret: HOOK_SECRET });
    await shop.polledAfter();
    return shop;
  }

  /** On the simulator. Its CI job `test` fails where `ci.txt` says "red", and on the first attempt where it says "flaky". */
  static async simulated(world, { realGit = true, project = {} } = {}) {
    const forge = simulatedGithub(world.github, { name: `followed-${++world.stages}`, realGit });
    forge.repo.ci.addJob('test', ({ read, attempt }) => {
      const word = read('ci.txt')?.trim();
      const fails = word === 'red' || (word === 'flaky' && attempt === 1);
      return fails ? { conclusion: 'failure', log: 'Expected 3, and got 4' } : { conclusion: 'success' };
    });
    await forge.push('main', SHOP_FILES, { by: 'ada' });
    onTestFinished(() => forge.dispose());
    return FollowedShop.open(world, forge, project);
  }

  /** Makes a real clone, and an agent that works in lanes of it. It replaces the lane agents of earlier shops. */
  async addCoder({ agent = undefined, ...fields } = {}) {
    const { forge, id, world } = this;
    const folder = realpathSync(scratchFolder());
    gitIn(folder, 'clone', '--template=', forge.remote, 'clone');
    this.clone = join(folder, 'clone');
    this.coder = agent ?? new ScriptedAgent(`coder-${id}`, id, fields);
    const repository = {
      name: id,
      path: this.clone,
      gates: { test: 'sh check.sh' },
      push: true,
      [forge.project.provider]: this.slug,
    };
    await world.configure({ agents: [{ ...this.coder.config, repositories: [id] }], repositories: [repository] });
    return this.coder;
  }

  /** Follows the work on items labelled `go`: the lane agent's if there is one, and otherwise the Hermes agent's. */
  async follow(follow = {}, { projectId = this.id, execution = {}, ...fields } = {}) {
    const lane = this.coder && { verify: ['auto'], lane: { pullRequest: true } };
    const body = aRoute(projectId, this.coder?.config.profile ?? this.agent.profile, {
      prompt: 'TASK: {{ticket.title}}',
      match: labelled('go'),
      execution: { ...lane, follow: { settleSeconds: 0, ...follow }, ...execution },
      ...fields,
    });
    return (await this.api.saveRoute({ body })).route;
  }

  /** Opens an issue for the scripted agent, and returns its ref. */
  async issue(title, ...scripts) {
    this.coder.plan(title, ...scripts);
    return `${this.slug}#${await this.forge.openIssue({ title, labels: ['go'], by: 'ada' })}`;
  }

  /** The pull request with this ref, or that began on this item, once it looks like `shape`. */
  pullLike(ref, shape) {
    return eventually(async () => {
      const [pull] = (await this.api.listPullRequests({ query: { ref } })).pullRequests;
      expect(pull, pull && `${pull.reason} ${pull.problem ?? ''}`).toMatchObject(shape);
      return { ...pull, number: Number(pull.ref.split('#')[1]) };
    });
  }

  detailOf({ id }) {
    return this.api.getPullRequest({ path: { id } });
  }

  /** Resolves once the pull request has one status comment, and that matches. */
  statusLike({ number }, pattern) {
    return eventually(async () => {
      const ours = (await this.forge.comments(number)).filter(({ body }) => body.includes('parallax:status'));
      expect(ours.map(({ body }) => body)).toEqual([expect.stringMatching(pattern)]);
    });
  }

  async review({ number }, review) {
    await (await this.forge.draftReview(number, { by: 'bob', ...review })).submit();
  }
}
