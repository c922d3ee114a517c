import { Option } from 'commander';
import type { KeyCreateDto, KeyDto } from '#sdk';
import { counted, hasKeyEnded, keysMadeBy } from '#wording';
import { timeIn, type Session, type Verb } from '../helpers/verb.js';

function stateOf(out: Session['out'], { revokedAt, expiresAt }: KeyDto): string {
  if (revokedAt || !expiresAt) return revokedAt ? 'revoked' : 'active';
  const now = new Date().toISOString();
  return expiresAt > now ? `expires in ${out.duration(now, expiresAt)}` : 'expired';
}

async function list({ api, out }: Session): Promise<void> {
  const [page, { people }] = await Promise.all([api.listKeys(), api.listPeople()]);
  const ownerOf = ({ personId }: KeyDto) => personId && (people.find(({ id }) => id === personId)?.name ?? 'removed');
  out.result(page, () =>
    out.table(page.keys, [
      ['key', (key) => key.id],
      ['name', (key) => key.name, 'clip'],
      ['scope', (key) => (key.readOnly ? 'read-only' : [key.scope, key.agentProfile].join(' ').trim())],
      ['starts with', (key) => key.prefix],
      ['last used', (key) => out.ago(key.lastUsedAt)],
      ['state', (key) => stateOf(out, key)],
      ['owner', (key) => ownerOf(key) ?? 'organization', 'clip'],
      ['made by', (key) => key.madeBy, 'clip'],
    ]),
  );
}

async function create(
  { api, out }: Session,
  options: KeyCreateDto & { expires?: string; agent?: string; shared?: boolean },
) {
  const { scope, name, readOnly, agent: agentProfile } = options;
  if (!agentProfile === (scope === 'agent')) throw new Error('Give --scope agent and --agent together, or neither.');
  const expiresAt = await timeIn(options.expires, '--expires', 'ahead');
  const owner = options.shared ? 'organization' : undefined;
  const minted = await api.createKey({ body: { scope, name, readOnly, agentProfile, expiresAt, owner } });
  if (
    agentProfile &&
    !(await api.listAgents({ query: { limit: 200 } })).agents.some(({ profile }) => profile === agentProfile)
  )
    out.note(`No runner offers an agent "${agentProfile}" yet. The key does nothing until one does.`);
  out.note(`Made ${minted.id}. The key is shown only this once:`);
  out.result(minted, () => minted.key);
}

export interface RevocationFlags {
  withKeys?: boolean;
  force?: boolean;
}

export const withKeysOption = () => new Option('--with-keys', 'also revoke the keys that were made with that access');

/** Says what became of the keys that a revoked key or a removed person had made. `keys` were read beforehand. */
export function noteKeysLeft(
  { out, commandLine }: Session,
  { keys, makerId, withKeys }: { keys: KeyDto[]; makerId: string; withKeys: boolean | undefined },
): void {
  const made = keysMadeBy(keys, [makerId]).filter((key) => !hasKeyEnded(key) && key.personId !== makerId);
  if (!made.length) return;
  const keysMade = `${counted(made.length, 'key')} made with that access`;
  const lines = made.map(
    ({ id, name }) => `  ${withKeys ? id : commandLine(`keys revoke ${id} --with-keys`)}  # ${name}`,
  );
  out.note([withKeys ? `Also revoked ${keysMade}:` : `That leaves ${keysMade}. To revoke:`, ...lines].join('\n'));
}

async function revoke(session: Session, id: string, { withKeys, force }: RevocationFlags): Promise<void> {
  const { api, out } = session;
  // The API answers ok for an unknown id too, and a typo must not leave a leaked key working.
  const [{ keys }, me] = await Promise.all([api.listKeys(), api.getMe()]);
  if (!keys.some((key) => key.id === id)) throw new Error('There is no key with that id. An id starts with "key_".');
  out.result(await api.revokeKey({ path: { id }, query: { withKeys, force } }), () => `Revoked ${id}.`);
  const mayRevoke = (key: KeyDto) => me.role === 'admin' || key.personId === me.person?.id;
  noteKeysLeft(session, { keys: keys.filter(mayRevoke), makerId: id, withKeys });
  if (me.key.id === id) out.note('That was the key in use here, so the next command needs another.');
}

export function keysVerbs(program: Verb): void {
  const keys = program.group('keys', 'list, create and revoke API keys');
  const scope = new Option('--scope <scope>', 'who it is for').choices(['user', 'runner', 'agent']);
  keys.apiVerb('list', 'list the keys (the default)', list, true);
  keys
    .apiVerb('create', 'make a key, and print it on stdout', create)
    .addOption(scope.makeOptionMandatory())
    .option('--name <name>', 'what it is for')
    .option('--agent <profile>', 'for an agent key: the agent as whose current run it acts')
    .option('--read-only', 'a user key that can change nothing')
    .option('--shared', "a user key of the organization, which outlasts you (default: a person's is their own)")
    .option('--expires <when>', 'when it stops working, such as 90d or an ISO time (default: never)');
  keys
    .apiVerb('revoke <id>', 'revoke a key', revoke)
    .addOption(withKeysOption())
    .option('--force', 'go on although no admin is left');
}
