import { execSync, spawn } from 'node:child_process';
import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/**
 * A plan is `{ commands, answer, error, quits, hangs, outlasts, lingers }`. It is the first of the list in `$HOME/plans`, which
 * it leaves, or else a prompt in JSON. Any other prompt is answered with OK.
 */
export function planOf(prompt) {
  const file = join(process.env.HOME, 'plans');
  if (!existsSync(file)) return { commands: [], answer: 'OK', ...(prompt.startsWith('{') && JSON.parse(prompt)) };
  const [plan, ...rest] = JSON.parse(readFileSync(file, 'utf8'));
  writeFileSync(file, JSON.stringify(rest));
  appendFileSync(join(process.env.HOME, 'prompts'), `${JSON.stringify(prompt)}\n`);
  return { commands: [], answer: 'OK', ...plan };
}

export const shell = (command) => execSync(command, { encoding: 'utf8' });

/** Starts a tool that never ends, in a process group of its own as the real agents do. */
export function hang() {
  const { pid } = spawn('sleep', ['600'], { detached: true, stdio: 'ignore' });
  writeFileSync(join(process.env.HOME, 'pids'), JSON.stringify([process.pid, pid]));
  return new Promise(() => undefined);
}

/** Waits for SIGTERM or for the process's `cancel` event. The agent then finishes all the same, and exits. */
export async function outlastTheStop() {
  const keepAlive = setInterval(() => undefined, 1000);
  process.on('SIGTERM', () => process.stdin.unref());
  const stopped = new Promise((resolve) => process.on('SIGTERM', resolve).on('cancel', resolve));
  writeFileSync(join(process.env.HOME, 'waiting'), 'true');
  await stopped;
  clearInterval(keepAlive);
}

const fileOf = (id) => join(process.env.HOME, `${id}.json`);

export const sessions = {
  create: () => sessions.save({ id: `ses-${process.pid}`, directory: process.cwd(), calls: 0 }),
  find: (id) => existsSync(fileOf(id)) && JSON.parse(readFileSync(fileOf(id), 'utf8')),
  save: (session) => (writeFileSync(fileOf(session.id), JSON.stringify(session)), session),
};
