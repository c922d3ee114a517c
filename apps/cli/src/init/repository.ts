import { spawnSync } from 'node:child_process';
import { basename, dirname, resolve } from 'node:path';
import { expandHome } from '#platform/config';
import { laneNameSchema } from '#rules';
import { isCodingExecutor } from '../finders/coding-clis.js';
import { typedPath } from '../invocation.js';
import { freeName, withVariablesEscaped, type Entry } from './config-draft.js';
import { setupCommandFor } from './setup-command.js';
import type { Setup } from './setup.js';

/** The top of the git repository that the folder is in, if any. */
function topOf(folder: string): string | undefined {
  const { status, stdout } = spawnSync('git', ['-C', folder, 'rev-parse', '--show-toplevel'], { encoding: 'utf8' });
  return status === 0 ? stdout.replace(/\n$/, '') : undefined;
}

const topOfTyped = (typed: string) => topOf(typedPath(expandHome(typed)));

const problemWith = (typed: string) =>
  topOfTyped(typed) ? undefined : `${typed} is not in a git repository, or git is not installed.`;

async function chooseCheckout({ options, dialogue }: Setup, mayAsk: boolean): Promise<string | undefined> {
  if (options.checkout) {
    const problem = problemWith(options.checkout);
    if (!problem) return topOfTyped(options.checkout);
    dialogue.refuse(`--checkout ${problem}`);
  } else if (options.gate) dialogue.refuse('--gate belongs to a repository. Give --checkout too.');
  else if (!mayAsk || !dialogue.canAsk) return undefined;
  const question =
    'A git repository for them? Each run gets a copy of its own; your checkout is left alone. Blank for none.';
  const typed = await dialogue.text(question, { initial: topOfTyped('.'), validate: problemWith });
  return typed ? topOfTyped(typed) : undefined;
}

async function chooseGates({ options, dialogue }: Setup): Promise<Record<string, string>> {
  const test = options.gate ? '' : await dialogue.text('The command that tests it, such as npm test? Blank for none.');
  return options.gate ?? (test ? { test } : {});
}

function nameFor(path: string, present: Entry[]): string {
  const wanted =
    basename(path)
      .replace(/[^\w-]+/g, '-')
      .replace(/^[_-]+/, '')
      .slice(0, 50) || 'repository';
  return freeName(wanted, (name) => present.some((other) => String(other.name).toLowerCase() === name.toLowerCase()));
}

/** Returns the repository's name. If it is in the config already, it only gains the gates that the flags give. */
async function saveRepository(setup: Setup, path: string): Promise<string> {
  const { draft, dialogue, options } = setup;
  const present = draft.entries('repositories');
  const index = present.findIndex(
    (entry) => topOf(resolve(dirname(draft.path), expandHome(String(entry.path)))) === path,
  );
  if (index >= 0) {
    for (const [gate, command] of Object.entries(withVariablesEscaped(options.gate ?? {})))
      draft.set('repositories', index, ['gates', gate], command);
    return String(present[index]!.name);
  }
  const name = nameFor(path, present);
  const gates = await chooseGates(setup);
  const hasGates = Object.keys(gates).length > 0;
  const command = setupCommandFor(path);
  draft.add('repositories', withVariablesEscaped({ name, path, setup: command, ...(hasGates && { gates }) }));
  dialogue.say(`Added the repository ${name}.${command ? ` Its lockfile gives it the setup: ${command}` : ''}`);
  if (!hasGates) dialogue.warn(`${name} has no gate, so no test will be run on the work. Give --gate NAME=COMMAND.`);
  return name;
}

/** Offers the coding agents a git repository. An agent that has a `cwd` is left unchanged. */
export async function addRepository(setup: Setup, hasNewAgents: boolean): Promise<void> {
  const { draft, dialogue, options } = setup;
  const misnamed = Object.keys(options.gate ?? {}).find((name) => !laneNameSchema.safeParse(name).success);
  if (misnamed !== undefined) return dialogue.refuse(`--gate "${misnamed}" must be letters, digits, _ and -.`);
  const path = await chooseCheckout(setup, hasNewAgents);
  if (!path) return;
  const name = await saveRepository(setup, path);
  const takers = [...draft.entries('agents').entries()].filter(([, one]) => isCodingExecutor(one.executor) && !one.cwd);
  if (!takers.length) dialogue.warn(`No agent works on ${name} yet. Give --cli, or add it to one's repositories.`);
  for (const [index, { profile, repositories }] of takers) {
    const own: unknown[] = Array.isArray(repositories) ? repositories : [];
    if (own.includes(name)) continue;
    draft.set('agents', index, 'repositories', [...own, name]);
    dialogue.say(`The agent ${String(profile)} works on ${name}.`);
  }
}
