import { Option } from 'commander';
import type { KeyCreateDto, KeyDto } from '#sdk';
import { timeIn, type Session, type Verb } from '../helpers/verb.js';

function stateOf(out: Session['out'], { revokedAt, expiresAt }: KeyDto): string {
  if (revokedAt || !expiresAt) return revokedAt ? 'revoked' : 'active';
  const now = new Date().toISOString();
  return expiresAt > now ? `expires in ${out.duration(now, expiresAt)}` : 'expired';
}

async function list({ api, out }: Session): Promise<void> {
  const page = await api.listKeys();
  out.result(page, () =>
    out.table(page.keys, [
      ['key', (key) => key.id],
      ['name', (key) => key.name, 'clip'],
      ['scope', (key) => (key.readOnly ? 'read-only' : [key.scope, key.agentProfile].join(' ').trim())],
      ['starts with', (key) => key.prefix],
      ['last used', (key) => out.ago(key.lastUsedAt)],
      ['state', (key) => stateOf(out, key)],
    ]),
  );
}

async function create({ api, out }: Session, options: KeyCreateDto & { expires?: string; agent?: string }) {
  const { scope, name, readOnly, agent: agentProfile } = options;
  if (!agentProfile === (scope === 'agent')) throw new Error('Give --scope agent and --agent together, or neither.');
  const expiresAt = await timeIn(options.expires, '--expires', 'ahead');
  const minted = await api.createKey({ body: { scope, name, readOnly, agentProfile, expiresAt } });
  if (
    agentProfile &&
    !(await api.listAgents({ query: { limit: 200 } })).agents.some(({ profile }) => profile === agentProfile)
  )
    out.note(`No runner offers an agent "${agentProfile}" yet. The key does nothing until one does.`);
  out.note(`Made ${minted.id}. The key is shown only this once:`);
  out.result(minted, () => minted.key);
}

async function revoke({ api, out }: Session, id: string): Promise<void> {
  // The API answers ok for an unknown id too, and a typo must not leave a leaked key working.
  const [{ keys }, me] = await Promise.all([api.listKeys(), api.getMe()]);
  if (!keys.some((key) => key.id === id)) throw new Error('There is no key with that id. An id starts with "key_".');
  out.result(await api.revokeKey({ path: { id } }), () => `Revoked ${id}.`);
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
    .option('--expires <when>', 'when it stops working, such as 90d or an ISO time (default: never)');
  keys.apiVerb('revoke <id>', 'revoke a key', revoke);
}
