import { basename, dirname, resolve } from 'node:path';
import { expandHome } from '#platform/config';
import { laneNameSchema } from '#rules';
import { isCodingExecutor } from '../finders/coding-clis.js';
import { typedPath } from '../invocation.js';
import { topOf } from './clone.js';
import { freeName, withVariablesEscaped, type Entry } from './config-draft.js';
import { findCommands } from './repository-commands.js';
import type { Checkout, Setup } from './setup.js';

const topOfTyped = (typed: string) => topOf(typedPath(expandHome(typed)));

const problemWith = (typed: string) =>
  topOfTyped(typed) ? undefined : `${typed} is not in a git repository, or git is not installed.`;

/** The coding agents that can be given a repository, by their place in the config. One that has a `cwd` cannot. */
const takersIn = ({ draft }: Setup) =>
  [...draft.entries('agents').entries()].filter(([, agent]) => isCodingExecutor(agent.executor) && !agent.cwd);

async function chooseCheckout(setup: Setup, hasNewAgents: boolean): Promise<string | undefined> {
  const { options, dialogue } = setup;
  const clone = takersIn(setup).length ? setup.clone : undefined;
  if (options.checkout) {
    const problem = problemWith(options.checkout);
    if (!problem) return topOfTyped(options.checkout);
    dialogue.refuse(`--checkout ${problem}`);
  } else if (options.gate ?? options.setup) {
    if (clone) return clone;
    dialogue.refuse(`--${options.gate ? 'gate' : 'setup'} belongs to a repository. Give --checkout too.`);
  } else if (!clone && !hasNewAgents) return undefined;
  const question =
    'Which clone should the agents work on? Each run gets a copy, and yours is left alone. Leave it empty for none.';
  const typed = await dialogue.text(question, { initial: clone, validate: problemWith });
  return typed ? topOfTyped(typed) : undefined;
}

async function chooseGates({ options, dialogue }: Setup, found: string | undefined): Promise<Record<string, string>> {
  if (options.gate) return options.gate;
  const question =
    'Which command runs its tests? No work is pushed unless it passes. Leave it empty if there are none.';
  const test = found ?? (await dialogue.text(question));
  return test ? { test } : {};
}

function nameFor(path: string, present: Entry[]): string {
  const wanted =
    basename(path)
      .replace(/[^\w-]+/g, '-')
      .replace(/^[_-]+/, '')
      .slice(0, 50) || 'repository';
  return freeName(wanted, (name) => present.some((other) => String(other.name).toLowerCase() === name.toLowerCase()));
}

/** A repository that is in the config already only gains the commands that the flags give. */
async function saveRepository(setup: Setup, path: string): Promise<Checkout> {
  const { draft, dialogue, options } = setup;
  const present = draft.entries('repositories');
  const index = present.findIndex(
    (entry) => topOf(resolve(dirname(draft.path), expandHome(String(entry.path)))) === path,
  );
  if (index >= 0) {
    const given = withVariablesEscaped({ setup: options.setup, gates: options.gate ?? {} });
    if (given.setup) draft.set('repositories', index, 'setup', given.setup);
    for (const [gate, command] of Object.entries(given.gates))
      draft.set('repositories', index, ['gates', gate], command);
    return { name: String(present[index]!.name), path, index };
  }
  const name = nameFor(path, present);
  const found = findCommands(path);
  const command = options.setup ?? found.setup;
  const gates = await chooseGates(setup, found.test);
  const hasGates = Object.keys(gates).length > 0;
  draft.add('repositories', withVariablesEscaped({ name, path, setup: command, ...(hasGates && { gates }) }));
  const lines = [
    `Added the repository ${name}.`,
    ...(command ? [`  It is set up with: ${command}`] : []),
    ...Object.values(gates).map((gate) => `  Work must pass: ${gate}`),
  ];
  dialogue.say(lines.join('\n'));
  if (!hasGates)
    dialogue.warn(`No test command was found in ${name}, so none will be run on the work. Give --gate test=COMMAND.`);
  return { name, path, index: present.length };
}

/** Offers the coding agents a git repository. */
export async function addRepository(setup: Setup, hasNewAgents: boolean): Promise<Checkout | undefined> {
  const { draft, dialogue, options } = setup;
  const misnamed = Object.keys(options.gate ?? {}).find((name) => !laneNameSchema.safeParse(name).success);
  if (misnamed !== undefined) return void dialogue.refuse(`--gate "${misnamed}" must be letters, digits, _ and -.`);
  const path = await chooseCheckout(setup, hasNewAgents);
  if (!path) return undefined;
  const checkout = await saveRepository(setup, path);
  const { name } = checkout;
  const takers = takersIn(setup);
  if (!takers.length) dialogue.warn(`No agent works on ${name} yet. Give --cli, or add it to one's repositories.`);
  for (const [index, { profile, repositories }] of takers) {
    const own: unknown[] = Array.isArray(repositories) ? repositories : [];
    if (own.includes(name)) continue;
    draft.set('agents', index, 'repositories', [...own, name]);
    dialogue.say(`The agent ${String(profile)} works on ${name}.`);
  }
  return checkout;
}

/** A person's own `push: false` stays, and the trial then says what it prevents. */
export function allowPushes({ draft, dialogue }: Setup, { name, index }: Checkout): void {
  if (draft.entries('repositories')[index]!.push !== undefined) return;
  draft.set('repositories', index, 'push', true);
  dialogue.say(`Parallax may push branches to the remote of ${name}, with that clone's git credentials.`);
}
