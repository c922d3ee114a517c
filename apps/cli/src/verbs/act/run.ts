import { waitForRequest } from '../helpers/request-wait.js';
import { termsIn, withTerms, type TermsOptions } from '../helpers/terms-options.js';
import { wholeNumber, type Session, type Verb } from '../helpers/verb.js';

interface RunOptions extends TermsOptions {
  agent: string;
  prompt: string;
  timeout: number;
  wait: boolean;
}

async function run(session: Session, { agent, prompt, timeout, wait, ...terms }: RunOptions): Promise<void> {
  const { api, out } = session;
  const queued = await api.createRun({
    body: { agentProfile: agent, prompt, timeoutSeconds: timeout, execution: termsIn(terms) },
  });
  const requestId = queued.queued;
  if (!wait) return out.result(queued, () => `Request ${requestId} is in the line of ${agent}.`);

  return waitForRequest(session, requestId, ({ output }) => output ?? '');
}

export function runVerb(program: Verb): void {
  const verb = program
    .apiVerb('run', 'give an agent a one-off prompt, and print its answer', run)
    .requiredOption('--agent <profile>', 'the agent')
    .requiredOption('--prompt <text>', 'sent as written')
    .option('--timeout <seconds>', 'how long the agent may work, from 5 to 7200', wholeNumber(5, 7200), 600)
    .option('--no-wait', "print the request's id and return at once");
  withTerms(verb);
}
