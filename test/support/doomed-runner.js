// A runner's lanes in a process of their own, which does one run and kills itself on the way. `MemoryRun` has no types
// to strip, so Node can load it as it is.
import { subscribe } from 'node:diagnostics_channel';
import { writeFileSync } from 'node:fs';
import { register } from 'node:module';
import { createExecutor } from '#runner/executors';
import { Lanes } from '#runner/lanes';

const LOADER = `export const load = (url, context, next) =>
  next(url, url.endsWith('.ts') ? { ...context, format: 'module' } : context)`;
register(`data:text/javascript,${encodeURIComponent(LOADER)}`);
const { MemoryRun } = await import('./memory-run.ts');

/** `killAt` is the number of the program before whose start it dies, or a word that the agent says. */
const { dataDir, configs, agent, request, killAt, file } = JSON.parse(process.argv[2]);
const run = new MemoryRun(request);

function die() {
  writeFileSync(file, JSON.stringify({ checkpoint: run.checkpoint, concluded: run.concluded }));
  process.kill(process.pid, 'SIGKILL');
}

let started = 0;
subscribe('child_process', () => ++started === killAt && die());
run.log = ({ message }) => typeof killAt === 'string' && message.includes(killAt) && die();

const lanes = new Lanes(dataDir, console);
lanes.configure(configs);
run.conclude(await lanes.execute(run, agent, createExecutor(agent)));
die();
