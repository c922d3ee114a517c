import { counted } from '#wording';
import type { Session, Verb } from '../helpers/verb.js';

async function list({ api, out, commandLine }: Session, { agent, limit }: { agent?: string; limit: number }) {
  const page = await api.listQueue({ query: { agentProfile: agent, limit } });
  const held = page.requests.find(({ status }) => status === 'held');
  const dropsAt = page.requests.flatMap(({ parkedUntil }) => parkedUntil ?? []).sort()[0];
  out.result(page, () => [
    out.table(
      page.requests,
      [
        ['request', (request) => request.id],
        ['status', (request) => request.status],
        ['agent', (request) => request.agentProfile],
        ['item', (request) => request.triggerRef],
        ['title', (request) => request.title, 'clip'],
        ['since', (request) => out.ago(request.createdAt)],
      ],
      ({ reason, routeId, triggerRef }) => (triggerRef ? `${reason} (route ${routeId})` : reason),
    ) || `Nothing is waiting${agent ? ` for ${agent}` : ''}. See what has run: ${commandLine('runs')}`,
    page.nextCursor &&
      `These are the first ${limit}. In all, ${page.waiting} wait, ${page.held} are held and ${page.parked} are parked.`,
    held && `Let a held request go with: ${commandLine(`queue release ${held.id}`)}`,
    dropsAt &&
      `Parked requests go on when their project or route is back, and are dropped from ${dropsAt.slice(0, 10)} on. Drop them now with: ${commandLine('queue drop --parked')}`,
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

interface DropOptions {
  held?: boolean;
  parked?: boolean;
  route?: string;
  project?: string;
}

async function drop(session: Session, id: string | undefined, options: DropOptions): Promise<void> {
  const { held, parked, route: routeId, project: projectId } = options;
  if ([id, held, parked].filter(Boolean).length !== 1 || (id && (routeId ?? projectId) !== undefined))
    throw new Error('Give a request id, or one of --held and --parked with an optional --route or --project.');
  if (id) return dropOne(session, id);
  const status = held ? 'held' : 'parked';
  const answer = await session.api.dropRequests({ body: { status, routeId, projectId } });
  session.out.result(answer, () =>
    answer.dropped ? `Dropped ${counted(answer.dropped, 'request')}.` : `No such request is ${status}.`,
  );
}

async function dropOne({ api, out, commandLine }: Session, id: string): Promise<void> {
  await api.dropRequest({ path: { id } });
  // The request is read back, since the API also answers ok when there was nothing to drop.
  const answer = await api.getRequest({ path: { id } });
  const { status, runId } = answer.request;
  if (status !== 'dropped') throw new Error(`It has already started. Stop it with: ${commandLine(`cancel ${runId}`)}`);
  out.result(answer, () => `Dropped ${id}.`);
}

/** After a change that may have parked requests, says how many are parked. */
export async function noteParked({ api, out, commandLine }: Session): Promise<void> {
  const { parked } = await api.listQueue({ query: { limit: 1 } });
  if (parked)
    out.note(`Parked requests, which wait for their project or route: ${parked}. See: ${commandLine('queue')}`);
}

export async function noteHeld({ api, out, commandLine }: Session): Promise<void> {
  const { held } = await api.listQueue({ query: { limit: 1 } });
  if (held) out.note(`Held requests, which wait for a person: ${held}. See: ${commandLine('queue')}`);
}

export function queueVerbs(program: Verb): void {
  const queue = program.group('queue', 'list what waits and why; release or drop it');
  queue
    .apiVerb('list', 'list the requests that wait, are held or are parked (the default)', list, true)
    .option('--agent <profile>', "only this agent's line")
    .limitOption(50);
  queue
    .apiVerb('release [id]', 'let a held request join its line', release)
    .option('--all', "every held request, except strangers' work")
    .option('--route <id>', 'with --all, only those of this route');
  queue
    .apiVerb('drop [id]', 'drop a request, until a trusted person triggers its route again', drop)
    .option('--held', 'every held request')
    .option('--parked', 'every parked request')
    .option('--route <id>', 'with --held or --parked, only those of this route')
    .option('--project <id>', 'with --held or --parked, only those of this project');
}
