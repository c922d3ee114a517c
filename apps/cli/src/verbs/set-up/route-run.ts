import type { Command } from 'commander';
import { waitForRequest } from '../helpers/request-wait.js';
import { clientVerb, withSession, type Session } from '../helpers/verb.js';

async function run(session: Session, id: string, ref: string, { wait }: { wait?: boolean }): Promise<void> {
  const { api, out, spell } = session;
  const answer = await api.runRoute({ path: { id }, body: { ref } });
  if (wait) return waitForRequest(session, answer.queued, ({ output }) => output ?? '');
  const { request } = await api.getRequest({ path: { id: answer.queued } });
  out.result(answer, () =>
    request.runId
      ? `Started run ${request.runId}.`
      : `Request ${request.id} is ${request.status}: ${request.reason}. See: ${spell('queue')}`,
  );
}

export function routeRunVerb(routes: Command): void {
  clientVerb(routes, 'run <id> <ref>', 'run a route on an item, also if it has run there before')
    .option('--wait', 'wait for the run to end, and print its answer')
    .action(withSession(run));
}
