import type { Command } from 'commander';
import { ago, counted } from '../words.js';
import { clientVerb, verbGroup, wholeNumber, withSession, type Session } from './verb.js';

async function list({ api, out, spell }: Session, { agent, limit }: { agent?: string; limit: number }): Promise<void> {
  const page = await api.listQueue({ query: { agentProfile: agent, limit } });
  const held = page.requests.find(({ status }) => status === 'held');
  out.result(page, () => [
    out.table(
      page.requests,
      [
        ['request', (request) => request.id],
        ['status', (request) => request.status],
        ['agent', (request) => request.agentProfile],
        ['item', (request) => request.triggerRef],
        ['title', (request) => request.title, 'clip'],
        ['since', (request) => ago(request.createdAt)],
      ],
      ({ reason, routeId, triggerRef }) => (triggerRef ? `${reason} (route ${routeId})` : reason),
    ) || `Nothing is waiting${agent ? ` for ${agent}` : ''}. See what has run: ${spell('runs')}`,
    page.nextCursor && `These are the first ${limit}. In all, ${page.waiting} wait and ${page.held} are held.`,
    held && `Let a held request go with: ${spell(`queue release ${held.id}`)}`,
  ]);
}

async function release({ api, out }: Session, id: string | undefined, options: { all?: boolean; route?: string }) {
  const { all, route: routeId } = options;
  if (id ? all || routeId !== undefined : !all)
    throw new Error('Give a request id, or --all with an optional --route.');
  if (id) return out.result(await api.releaseRequest({ path: { id } }), () => `Released ${id}.`);
  // A misspelt route would otherwise read as "nothing was held".
  if (routeId) await api.getRoute({ path: { id: routeId } });
  const answer = await api.releaseRequests({ body: { routeId } });
  out.result(answer, () =>
    answer.released ? `Released ${counted(answer.released, 'request')}.` : 'Nothing was held.',
  );
}

async function drop({ api, out, spell }: Session, id: string): Promise<void> {
  await api.dropRequest({ path: { id } });
  // Read back, since the API also answers ok when there was nothing to drop.
  const answer = await api.getRequest({ path: { id } });
  const { status, runId } = answer.request;
  if (status !== 'dropped') throw new Error(`It has already started. Stop it with: ${spell(`cancel ${runId}`)}`);
  out.result(answer, () => `Dropped ${id}.`);
}

export function queueVerbs(program: Command): void {
  const queue = verbGroup(program, 'queue', 'list what waits and why; release or drop it');
  clientVerb(queue, 'list', 'list the requests that wait or are held (the default)', true)
    .option('--agent <profile>', "only this agent's line")
    .option('--limit <count>', 'how many to show, up to 200', wholeNumber(1, 200), 50)
    .action(withSession(list));
  clientVerb(queue, 'release [id]', 'let a held request join its line')
    .option('--all', "every held request, except strangers' work")
    .option('--route <id>', 'with --all, only those of this route')
    .action(withSession(release));
  clientVerb(queue, 'drop <id>', 'drop a request that has not started').action(withSession(drop));
}
