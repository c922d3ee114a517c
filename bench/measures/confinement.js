import { writeFileSync } from 'node:fs';
import { loadavg } from 'node:os';
import { join } from 'node:path';
import { sandboxProblem } from '#runner/processes';
import { run } from '../../scripts/support/child.js';
import { scratchFolder } from '../../scripts/support/cleanup.js';
import { routeFor } from '../contenders/parallax-config.js';
import { launchRunner } from '../contenders/parallax.js';
import { SIZES } from '../sizes.js';
import { median } from '../statistics.js';

const WARM_UP_ROUNDS = 2;
const QUIET_MS = 200;

/** Says when its process began, and what surrounds it. Only a sandbox moves the home folder or sets the proxy. */
const AGENT = `console.log(JSON.stringify({
  startedAt: performance.timeOrigin,
  isConfined: process.env.HOME !== process.argv[1],
  isLimited: Boolean(process.env.HTTP_PROXY),
}))`;

const WORK = [
  { title: 'open network', author: undefined },
  { title: "a stranger's work", author: 'stranger' },
];

async function makeClone(env) {
  const cwd = scratchFolder('bench-clone');
  const git = (...args) =>
    run('git', ['-c', 'user.name=Ada', '-c', 'user.email=ada@example.com', ...args], { cwd, env });
  writeFileSync(join(cwd, 'README.md'), 'A shop.\n');
  await git('init', '--initial-branch=main');
  await git('add', '.');
  await git('commit', '--message=Begin');
  return cwd;
}

/** A second runner, with two agents that differ only in their isolation, and a route for each. */
async function startRunner({ repo }, { api, url }) {
  const env = { PATH: process.env.PATH, HOME: scratchFolder('bench-home') };
  const agent = { executor: 'command', command: [process.execPath, '-e', AGENT, env.HOME], repositories: ['shop'] };
  const agents = [
    { ...agent, profile: 'confined' },
    { ...agent, profile: 'free', isolation: 'none' },
  ];
  const repositories = [{ name: 'shop', path: await makeClone(env), github: repo.fullName }];
  const runner = await launchRunner({ api, url }, 'confinement', { agents, repositories }, env);
  await api.applyConfig({ body: { routes: agents.map(({ profile }) => routeFor(profile, profile)) } });
  return runner;
}

/** Milliseconds from labelling a new issue to the start of the agent's process. */
async function sampleStart(world, { api }, runner, profile, author) {
  const issue = world.repo.openIssue({ title: 'Work', body: 'Do it.', by: author });
  await world.untilQuiet(QUIET_MS);
  // The agent is another process, so the two share only the wall clock.
  const labelledAt = Date.now();
  issue.addLabel(profile);
  // The simulator is watched, and not the API, which would take time from the start.
  await runner.until('the run to end', () => issue.labels.some((label) => /^parallax:(done|failed)$/.test(label)));
  const [ended] = (await api.listRuns({ query: { ref: `${world.repo.fullName}#${issue.number}` } })).runs;
  if (ended.status !== 'completed') throw new Error(`The run of ${profile} failed: ${ended.error}`);
  const { startedAt, isConfined, isLimited } = JSON.parse(ended.summary);
  if (isConfined !== (profile === 'confined') || isLimited !== (isConfined && author !== undefined))
    throw new Error(`The run of ${profile} had another sandbox than it should: ${ended.summary}`);
  return startedAt - labelledAt;
}

/** What the sandbox adds to the start of a command agent in a lane. */
export const confinement = {
  name: 'confinement',
  sizes: SIZES,
  once: true,
  async take({ world, contender, options: { pairs } }) {
    const found = await sandboxProblem();
    if (found) {
      console.error(`  Skipped. ${found.problem} ${found.fix}`);
      return [];
    }
    world.github.addUser('stranger', { role: 'read' });
    const runner = await startRunner(world, contender);
    const figures = [];
    for (const { title, author } of WORK) {
      const times = { free: [], confined: [] };
      for (let round = -WARM_UP_ROUNDS; round < pairs; round++) {
        for (const profile of round % 2 ? ['free', 'confined'] : ['confined', 'free']) {
          const ms = await sampleStart(world, contender, runner, profile, author);
          if (round >= 0) times[profile].push(ms);
        }
      }
      const added = times.confined.map((ms, round) => ms - times.free[round]);
      figures.push(
        { label: `Start in a lane without a sandbox, ${title}, p50, ms`, value: median(times.free) },
        { label: `Added by the sandbox, ${title}, p50, ms`, value: median(added), target: { most: 200 } },
      );
    }
    return [...figures, { label: 'Load average during those starts', value: loadavg()[0] }];
  },
};
