import type { HeldTextDto } from '#sdk';
import { counted, spelledOut } from '#wording';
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
    held &&
      (held.heldFor === 'untrusted'
        ? `Read a stranger's request with: ${commandLine(`queue show ${held.id}`)}`
        : `Let a held request go with: ${commandLine(`queue release ${held.id}`)}`),
    dropsAt &&
      `Parked requests go on when their project or route is back, and are dropped from ${dropsAt.slice(0, 10)} on. Drop them now with: ${commandLine('queue drop --parked')}`,
  ]);
}

/** Each line is marked, so that a stranger's words cannot pass for the CLI's own. */
const quote = (text: string) => spelledOut(text).replace(/^/gm, '> ');

function describeText({ title, body, url, comments }: HeldTextDto): string {
  const said = comments.map((comment) => `${comment.author} wrote:\n${quote(comment.body)}`);
  return [`${url}\n${quote(`${title}\n\n${body}`)}`, ...said].join('\n\n');
}

async function show({ api, out, commandLine }: Session, id: string): Promise<void> {
  const answer = await api.getRequest({ path: { id } });
  const { request, heldText } = answer;
  out.result(answer, () => [
    `${id} is ${request.status}${request.reason ? `: ${request.reason}` : '.'}`,
    heldText ? describeText(heldText) : request.title,
    heldText && `Release exactly this text with: ${commandLine(`queue release ${id} --hash ${heldText.hash}`)}`,
  ]);
}

async function releaseOne({ api, out }: Session, id: string, hash: string | undefined): Promise<void> {
  const { request, heldText } = await api.getRequest({ path: { id } });
  if (heldText && hash === undefined) {
    out.note(describeText(heldText));
    const canAsk = process.stdin.isTTY && process.stderr.isTTY;
    if (canAsk && !(await out.confirm("Let the agent act on this stranger's text?")))
      return out.fail('Nothing was released.');
  }
  const body = { heldFor: request.heldFor ?? undefined, textHash: hash ?? heldText?.hash };
  out.result(await api.releaseRequest({ path: { id }, body }), () => `Released ${id}.`);
}

async function release(
  session: Session,
  id: string | undefined,
  options: { all?: boolean; route?: string; hash?: string },
) {
  const { api, out, commandLine } = session;
  const { all, route: routeId, hash } = options;
  if (id ? all || routeId !== undefined : !all || hash !== undefined)
    throw new Error('Give a request id, or --all with an optional --route.');
  if (id) return releaseOne(session, id, hash);
  // A misspelt route would otherwise read as "nothing was held".
  if (routeId) await api.getRoute({ path: { id: routeId } });
  const answer = await api.releaseRequests({ body: { routeId } });
  const { untrusted } = await api.listQueue({ query: { limit: 1 } });
  out.result(answer, () => [
    answer.released
      ? `Released ${counted(answer.released, 'request')}.`
      : `Nothing was ${untrusted ? 'released' : 'held'}.`,
    untrusted &&
      `Strangers' work is released one request at a time, and ${untrusted} of those remain. See: ${commandLine('queue')}`,
  ]);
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
  queue.apiVerb('show <id>', "show a request, with the text to read if it is a stranger's", show);
  queue
    .apiVerb('release [id]', 'let a held request join its line', release)
    .option('--hash <sha256>', 'refuse if the text is no longer the one that "queue show" printed')
    .option('--all', "every held request, except strangers' work")
    .option('--route <id>', 'with --all, only those of this route');
  queue
    .apiVerb('drop [id]', 'drop a request, until a trusted person triggers its route again', drop)
    .option('--held', 'every held request')
    .option('--parked', 'every parked request')
    .option('--route <id>', 'with --held or --parked, only those of this route')
    .option('--project <id>', 'with --held or --parked, only those of this project');
}
