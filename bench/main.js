// Measures the floor and each size in turn, against fresh simulators, and prints them side by side.
import { runScript, withCleanup } from '../scripts/support/cleanup.js';
import { audit } from './audit.js';
import { startFloor } from './contenders/floor.js';
import { startParallax } from './contenders/parallax.js';
import { describeMachine } from './machine.js';
import { GROUPS } from './measures/index.js';
import { readOptions } from './options.js';
import { formatReport } from './report.js';
import { provideServers } from './servers.js';
import { judge } from './targets.js';
import { World } from './world.js';

async function takeEach(name, measures, setting) {
  const figures = [];
  for (const measure of measures) {
    console.error(`${Math.round(process.uptime())} s, ${name}: ${measure.name}`);
    const taken = await measure.take(setting);
    for (const { label, value } of taken) console.error(`  ${label}: ${value.toFixed(1)}`);
    figures.push(...taken.map((figure) => ({ measure: measure.name, ...figure })));
  }
  return figures;
}

/** On one start of the contender, or on what the group sets up for itself. */
async function takeMeasures(name, measures, servers, options) {
  const [{ setUp }] = measures;
  if (setUp) return { figures: await takeEach(name, measures, { options, ...(await setUp(options)) }), triggers: 0 };

  const issues = measures.reduce((sum, { triggers }) => sum + (triggers?.(options) ?? 0), 0);
  const otherProjects = measures.flatMap((measure) => measure.otherProjects ?? []);
  const world = await World.start({ agents: options.agents, issues, otherProjects });
  const contender = await (name === 'floor' ? startFloor(world, servers) : startParallax(world, servers, name));
  world.connect(contender);

  const figures = await takeEach(name, measures, { world, contender, options });
  return { figures, triggers: await audit(world, contender) };
}

async function measureContender(name, servers, options) {
  const result = { name, figures: [], triggers: 0 };
  for (const group of Object.keys(GROUPS)) {
    const measures = options.measures.filter((measure) => measure.group === group && measure.sizes.includes(name));
    if (!measures.length) continue;
    const { figures, triggers } = await withCleanup(() => takeMeasures(name, measures, servers, options));
    result.figures.push(...figures);
    result.triggers += triggers;
  }
  return result;
}

const options = readOptions();
setTimeout(() => {
  throw new Error(`The benchmark took more than ${options.minutes} minutes. See --minutes.`);
}, options.minutes * 60_000);

await runScript(async () => {
  const needsServers = options.measures.some(({ setUp, sizes }) => !setUp && sizes.length);
  const servers = needsServers ? await provideServers(options.sizes.includes('redis')) : {};
  const machine = await describeMachine(servers);
  const results = [];
  for (const name of ['floor', ...options.sizes]) {
    results.push(await measureContender(name, servers, options));
  }
  const report = { machine, results: judge(results.filter(({ figures }) => figures.length)) };
  const text = options.json ? JSON.stringify(report, null, 2) : formatReport(report);
  // The process exits next, which would cut short a write to a pipe.
  await new Promise((resolve) => process.stdout.write(`${text}\n`, resolve));
});
