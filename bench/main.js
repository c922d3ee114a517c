// Measures the floor and each size in turn, against fresh simulators, and prints them side by side.
import { runScript, withCleanup } from '../scripts/support/cleanup.js';
import { audit } from './audit.js';
import { startFloor } from './contenders/floor.js';
import { startParallax } from './contenders/parallax.js';
import { describeMachine } from './machine.js';
import { readOptions } from './options.js';
import { formatReport } from './report.js';
import { provideServers } from './servers.js';
import { World } from './world.js';

async function measureContender(name, servers, options) {
  const issues = options.measures.reduce((sum, { triggers }) => sum + (triggers?.(options) ?? 0), 0);
  const world = await World.start({ agents: options.agents, issues });
  const contender = await (name === 'floor' ? startFloor(world, servers) : startParallax(world, servers, name));
  world.connect(contender);

  const figures = [];
  for (const measure of options.measures) {
    console.error(`${name}: ${measure.name}`);
    const taken = await measure.take({ world, contender, options });
    figures.push(...taken.map((figure) => ({ measure: measure.name, ...figure })));
  }
  return { name, figures, triggers: await audit(world, contender) };
}

const options = readOptions();
setTimeout(() => {
  throw new Error(`The benchmark took more than ${options.minutes} minutes. See --minutes.`);
}, options.minutes * 60_000);

await runScript(async () => {
  const servers = await provideServers(options.sizes.includes('redis'));
  const results = [];
  for (const name of ['floor', ...options.sizes]) {
    results.push(await withCleanup(() => measureContender(name, servers, options)));
  }
  const report = { machine: await describeMachine(servers), results };
  const text = options.json ? JSON.stringify(report, null, 2) : formatReport(report);
  // The process exits next, which would cut short a write to a pipe.
  await new Promise((resolve) => process.stdout.write(`${text}\n`, resolve));
});
