import { Command } from 'commander';
import { pathOf } from '../audit/live-view.js';
import { needsOnlyKey, withSession } from '../verbs/helpers/verb.js';
import { currentRun, type CurrentRun } from './current-run.js';
import { useSandboxProxy } from './sandbox-proxy.js';

type Action = Parameters<Command['action']>[0];

/** These neither use a login nor touch the data folder. */
function isHarmless(verb: string, { demo, file }: { demo?: boolean; file?: string }): boolean {
  return (
    ['schema', 'mcp', 'skills list'].includes(verb) || (verb === 'validate' && !!file) || (verb === 'up' && !!demo)
  );
}

/** What a verb does inside a run. Throws if it may do nothing there. */
async function actionInRun(command: Command, usual: Action, run: CurrentRun): Promise<Action> {
  const verb = pathOf(command)
    .map((step) => step.name())
    .join(' ');
  await useSandboxProxy();
  if (isHarmless(verb, command.opts())) return usual;
  if (!needsOnlyKey(usual))
    throw new Error(
      `"${verb}" is refused inside a run: it acts on this machine's Parallax, which only a person may do.`,
    );
  if (run.givenKey) return usual;
  const { agentVerbFor } = await import('./agent-verbs.js');
  const act = agentVerbFor(verb, command);
  return withSession((session) => act(session, command));
}

/** Every verb is one of these, so a new verb is refused inside a run until it is given a meaning there. */
export class GuardedCommand extends Command {
  override createCommand(name?: string): Command {
    return new GuardedCommand(name);
  }

  override action(usual: Action): this {
    return super.action(async (...args: unknown[]) => {
      const run = currentRun();
      await (run ? await actionInRun(this, usual, run) : usual).apply(this, args);
    });
  }
}
