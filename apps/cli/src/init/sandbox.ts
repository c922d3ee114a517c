import type { RunnerConfig } from '#apps/runner';
import { SetupError } from '#platform/config';
import { shellWord } from '#rules';
import type { AgentConfig } from '#runner/executors';
import { sandboxProblem } from '#runner/processes';
import { CODING_CLIS, isCodingExecutor, type CodingAgent } from '../finders/coding-clis.js';
import { commandLineFor } from '../invocation.js';
import { confinablesOf } from '../preflight/sandbox-checks.js';
import { cliOf, hasKey, hasLoginFile } from '../sign-in/logins.js';
import { signIn } from '../sign-in/sign-in.js';
import { runInForeground } from '../signals.js';
import { Canceled, type Dialogue } from './dialogue.js';
import type { Setup } from './setup.js';

const CHOICES = [
  { value: 'yes', label: 'Yes' },
  { value: 'no', label: 'Not now' },
];

/** Returns whether the person agreed and `act` worked. The config is saved by now, so a failure skips only this. */
async function offer(dialogue: Dialogue, question: string, initial: string, act: () => Promise<void>) {
  try {
    if (!dialogue.canAsk || (await dialogue.choose(question, CHOICES, initial)) !== 'yes') return false;
    await act();
    return true;
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    if (!(error instanceof Canceled)) dialogue.warn(error.message);
    return false;
  }
}

async function prepareSandbox({ dialogue }: Setup): Promise<void> {
  let found = await sandboxProblem();
  const install = found?.install;
  if (install) {
    const question = `${found?.problem} Run "${install.join(' ')}" now?`;
    if (await offer(dialogue, question, 'no', () => runInForeground(install))) found = await sandboxProblem();
  }
  if (found) dialogue.warn(`Runs will wait. ${found.problem} ${found.fix}`);
  else dialogue.say('The sandbox works. It hides your home folder and your keys from the agents.');
}

/** Returns whether the agent was signed in. */
async function offerSignIn(setup: Setup, agent: CodingAgent): Promise<boolean> {
  const { dialogue, draft, isolation, options, settings } = setup;
  const { dataDir } = settings;
  const cli = cliOf(agent);
  if (!cli || hasKey(agent, cli) || hasLoginFile(agent, isolation)) return false;
  const lack = `The agent ${agent.profile} cannot see your own login to ${CODING_CLIS[cli].title}.`;
  const isSignedIn = await offer(dialogue, `${lack} Sign it in now?`, 'yes', () =>
    signIn({ agent, cli, flags: [], dataDir, isolation, draft, dialogue }),
  );
  const verb = `sign-in ${shellWord(agent.profile)}${options.config ? ` --config ${shellWord(draft.path)}` : ''}`;
  if (isSignedIn) dialogue.say(`The agent ${agent.profile} has a login of its own.`);
  else dialogue.warn(`${lack} Run: ${commandLineFor(dataDir)(verb)}`);
  return isSignedIn;
}

const isCodingAgent = (agent: AgentConfig): agent is CodingAgent => isCodingExecutor(agent.executor);

/** Tries the sandbox if anything needs it, and offers each confined coding agent a login. Returns whether one got it. */
export async function prepareConfinement(
  setup: Setup,
  { agents = [], repositories }: Partial<RunnerConfig>,
): Promise<boolean> {
  const { isolation } = setup;
  if (!confinablesOf(agents, repositories).some(({ config }) => isolation.isOn(config))) return false;
  await prepareSandbox(setup);
  let hasSignedIn = false;
  for (const agent of agents.filter(isCodingAgent))
    if (agent.enabled !== false && isolation.isOn(agent.isolation) && (await offerSignIn(setup, agent)))
      hasSignedIn = true;
  return hasSignedIn;
}
