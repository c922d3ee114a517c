import type { Route } from '#rules';
import type { Finding } from '../preflight/check.js';
import { gateSubject } from '../preflight/lane-checks.js';
import { inspectMachine } from '../preflight/machine.js';
import { checkRepositories } from '../preflight/repository-checks.js';
import { checkRoutes } from '../preflight/route-checks.js';
import { withVariablesEscaped } from './config-draft.js';
import { Canceled } from './dialogue.js';
import type { Checkout, Setup } from './setup.js';

/** Runs the checks of `preflight` on the saved config, for this repository and this route alone. */
async function check({ mode, options, dialogue, draft }: Setup, { name }: Checkout, route: Route | undefined) {
  const { machine } = await inspectMachine({ mode, config: draft.path });
  const repositories = machine.repositories?.filter((repository) => repository.name === name);
  const routes = machine.routes?.filter(({ id, enabled }) => enabled && id === route?.id);
  const progress = options.lanes === false ? undefined : (text: string) => dialogue.note(text);
  return [
    ...(await checkRepositories({ ...machine, repositories }, progress)),
    ...(routes?.length ? await checkRoutes({ ...machine, routes }, undefined) : []),
  ];
}

/** Offers to change the commands that may be at fault. Returns whether the person changed one. */
async function askForOtherCommands({ dialogue, draft }: Setup, { name, index }: Checkout, failures: Finding[]) {
  const { setup, gates = {} } = draft.entries('repositories')[index] as {
    setup?: string;
    gates?: Record<string, string>;
  };
  const failed = Object.keys(gates).filter((gate) =>
    failures.some(({ subject }) => subject === gateSubject(name, gate)),
  );
  if (!failed.length && !(setup && failures.some(({ code }) => code === 'no_lane' || code === 'gate'))) return false;
  const ask = async (what: string, field: string | [string, string], initial: string | undefined) => {
    const command = await dialogue.text(`Which command ${what}? Change it to try again, or keep it to go on.`, {
      initial,
    });
    if (!command || command === initial) return false;
    draft.set('repositories', index, field, withVariablesEscaped([command])[0]);
    return true;
  };
  let isChanged = await ask('installs its dependencies', 'setup', setup);
  for (const gate of failed) if (await ask(`is the gate "${gate}"`, ['gates', gate], gates[gate])) isChanged = true;
  return isChanged;
}

/** Tries the repository in a real lane, and the route's push and token. Returns whether nothing failed. */
export async function tryOut(setup: Setup, checkout: Checkout, route: Route | undefined): Promise<boolean> {
  const { dialogue, draft } = setup;
  for (;;) {
    const findings = await check(setup, checkout, route);
    for (const { status, subject, detail, fix } of findings) {
      if (status === 'ok') dialogue.say(`${subject}: ${detail}`);
      else dialogue.warn(`${subject}: ${detail}${fix ? `\nFix: ${fix}` : ''}`);
    }
    const failures = findings.filter(({ status }) => status === 'failed');
    if (!failures.length) return true;
    try {
      if (!dialogue.canAsk || !(await askForOtherCommands(setup, checkout, failures))) return false;
    } catch (error) {
      // The config is saved by now, so Ctrl-C skips only the rest of the trial.
      if (error instanceof Canceled) return false;
      throw error;
    }
    draft.save();
  }
}
