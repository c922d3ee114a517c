import { existsSync, readFileSync, rmSync } from 'node:fs';
import { loadavg } from 'node:os';
import { join } from 'node:path';
import { sandboxProblem } from '#runner/processes';
import { run } from '../../scripts/support/child.js';
import { scratchFolder } from '../../scripts/support/cleanup.js';
import { routeFor } from '../contenders/parallax-config.js';
import { launchRunner } from '../contenders/parallax.js';
import { FILES, makeLargeClone, startRegistry } from '../large-repository.js';
import { SIZES } from '../sizes.js';
import { median, millisecondsOf } from '../statistics.js';

const QUIET_MS = 200;
const PATIENCE_MS = 10 * 60_000;
const PROFILE = 'installer';

/** Notes when its process began, and fails without its packages. The file that it leaves keeps the lane. */
const AGENT = `require('./node_modules/package-0/1.js');
fs.writeFileSync('draft.txt', '');
fs.writeFileSync(process.argv[1], String(performance.timeOrigin));`;

const CASES = {
  first: 'first lane',
  later: 'later lane',
  again: 'same lane again',
  plainFirst: 'git worktree add and npm ci, empty cache',
  plainLater: 'git worktree add and npm ci, full cache',
};

const removeAll = (path) => rmSync(path, { recursive: true, force: true });

/** Milliseconds from labelling the issue to the start of the agent's process. */
async function sampleStart({ world, api, runner, noteFile }, issue) {
  removeAll(noteFile);
  await world.untilQuiet(QUIET_MS);
  // The agent is another process, so the two share only the wall clock.
  const labelledAt = Date.now();
  issue.addLabel(PROFILE);
  const endLabel = () => issue.labels.find((label) => /^parallax:(done|failed)$/.test(label));
  const label = await runner.until('the run to end', endLabel, PATIENCE_MS);
  if (label !== 'parallax:done' || !existsSync(noteFile)) {
    const { runs } = await api.listRuns({ query: { ref: `${world.repo.fullName}#${issue.number}` } });
    throw new Error(`The run in a lane failed: ${runs[0].error}`);
  }
  for (const name of [PROFILE, label]) issue.removeLabel(name);
  return Number(readFileSync(noteFile, 'utf8')) - labelledAt;
}

async function samplePlain(clone, env) {
  const folder = join(scratchFolder('bench-worktree'), 'shop');
  const ms = await millisecondsOf(async () => {
    await run('git', ['worktree', 'add', '--quiet', '--detach', folder], { cwd: clone, env });
    await run('npm', ['ci'], { cwd: folder, env });
  });
  await run('git', ['worktree', 'remove', '--force', folder], { cwd: clone, env });
  return ms;
}

/** From a request to the agent's start in a large repository with dependencies, beside what a person would run. */
export const laneStart = {
  name: 'lane-start',
  sizes: SIZES,
  once: true,
  async take({ world, contender, options: { lanes } }) {
    const found = await sandboxProblem();
    if (found) {
      console.error(`  Skipped. ${found.problem} ${found.fix}`);
      return [];
    }
    const env = { PATH: process.env.PATH, HOME: scratchFolder('bench-home') };
    const [dataDir, notes, registry] = [scratchFolder('bench'), scratchFolder('bench-notes'), await startRegistry()];
    const [clone, noteFile] = [await makeLargeClone(registry, env), join(notes, 'started')];
    const agent = { profile: PROFILE, executor: 'command', command: [process.execPath, '-e', AGENT, noteFile] };
    const config = {
      agents: [{ ...agent, repositories: ['shop'], isolation: { write: [notes] } }],
      repositories: [{ name: 'shop', path: clone, github: world.repo.fullName, setup: 'npm ci' }],
    };
    const runner = await launchRunner(contender, 'lane-start', config, env, dataDir);
    await contender.api.applyConfig({ body: { routes: [routeFor(PROFILE, PROFILE)] } });

    const setting = { world, api: contender.api, runner, noteFile };
    const times = Object.fromEntries(Object.keys(CASES).map((name) => [name, []]));
    async function sample(name, take) {
      // What the last sample wrote must not be flushed during this one.
      await run('sync', []);
      registry.downloads = 0;
      times[name].push(await take());
      if (registry.downloads !== (/first/i.test(name) ? registry.tarballs.size : 0))
        throw new Error(`The ${CASES[name]} made ${registry.downloads} downloads.`);
    }
    for (let round = 0; round < lanes; round++) {
      for (const cache of [join(dataDir, 'sandbox/caches'), join(env.HOME, '.npm')]) removeAll(cache);
      const [one, two] = [1, 2].map(() => world.repo.openIssue({ title: 'Work', body: 'Do it.' }));
      await sample('first', () => sampleStart(setting, one));
      await sample('plainFirst', () => samplePlain(clone, env));
      await sample('later', () => sampleStart(setting, two));
      await sample('plainLater', () => samplePlain(clone, env));
      await sample('again', () => sampleStart(setting, two));
    }
    return [
      ...Object.entries(CASES).map(([name, title]) => ({
        label: `Start with ${FILES.toLocaleString('en')} files, ${title}, p50, ms`,
        value: median(times[name]),
      })),
      { label: 'Load average during the lanes', value: loadavg()[0] },
    ];
  },
};
