import { InvalidArgumentError, Option } from 'commander';
import { DEFAULT_SOURCE } from '#descriptions';
import type { InvitationDto, PersonAccount, PersonDto } from '#sdk';
import { accountText, aRole, readAccount, ROLES, type Role } from '#wording';
import type { Session, Verb } from '../helpers/verb.js';
import { noteKeysLeft, withKeysOption, type RevocationFlags } from './keys.js';

interface PersonFlags {
  name?: string;
  email?: string;
  role?: Role;
  account?: PersonAccount[] | false;
  force?: boolean;
}

const EXAMPLE_ACCOUNT = `${DEFAULT_SOURCE.provider}:mara`;

function account(typed: string, earlier: PersonAccount[] | false | undefined): PersonAccount[] {
  const read = readAccount(typed);
  if (!read)
    throw new InvalidArgumentError(`It must be PROVIDER:LOGIN or PROVIDER:HOST/LOGIN, such as ${EXAMPLE_ACCOUNT}.`);
  // The server checks the provider.
  return [...(earlier || []), read as PersonAccount];
}

export async function findPerson({ api }: Session, who: string): Promise<PersonDto> {
  const { people } = await api.listPeople();
  const wanted = who.toLowerCase();
  const person =
    people.find(({ id, email }) => id === who || email === wanted) ??
    people.find(({ name }) => name.toLowerCase() === wanted);
  if (!person) throw new Error(`Nobody here has the address, name or id "${who}".`);
  return person;
}

async function list({ api, out }: Session): Promise<void> {
  const page = await api.listPeople();
  out.result(
    page,
    () =>
      out.table(page.people, [
        ['name', (person) => person.name, 'clip'],
        ['email', (person) => person.email],
        ['role', (person) => person.role],
        ['accounts', (person) => person.accounts.map(accountText).join(' ')],
        ['signed in', ({ signedInAt }) => (signedInAt ? out.ago(signedInAt) : 'never')],
      ]) || 'Nobody has been invited.',
  );
}

function printInvitation({ out }: Session, made: InvitationDto): void {
  const { person, url, expiresAt } = made;
  const within = out.duration(new Date().toISOString(), expiresAt);
  out.note(`Send this link to ${person.name}, who is ${aRole(person.role)}. It works once, within ${within}:`);
  out.result(made, () => url);
}

async function invite(session: Session, email: string, flags: PersonFlags & { name: string; role: Role }) {
  const { name, role, account: accounts } = flags;
  const body = { name, email, role, accounts: accounts || undefined };
  printInvitation(session, await session.api.invitePerson({ body }));
}

async function link(session: Session, who: string): Promise<void> {
  const { id } = await findPerson(session, who);
  printInvitation(session, await session.api.reinvitePerson({ path: { id } }));
}

async function edit(session: Session, who: string, { name, email, role, account, force }: PersonFlags) {
  const body = { name, email, role, accounts: account === false ? [] : account };
  if (Object.values(body).every((value) => value === undefined))
    throw new Error('Say what to change: --name, --email, --role, --account or --no-account.');
  const { id } = await findPerson(session, who);
  const saved = await session.api.editPerson({ path: { id }, query: { force }, body });
  session.out.result(saved, () => `Saved ${saved.person.name}, who is ${aRole(saved.person.role)}.`);
}

async function remove(session: Session, who: string, { withKeys, force }: RevocationFlags): Promise<void> {
  const { api, out } = session;
  const [{ id, name }, { keys }] = await Promise.all([findPerson(session, who), api.listKeys()]);
  const answer = await api.removePerson({ path: { id }, query: { withKeys, force } });
  out.result(answer, () => `Removed ${name}, with their sessions and their own keys.`);
  noteKeysLeft(session, { keys, makerId: id, withKeys });
}

export function peopleVerbs(program: Verb): void {
  const people = program.group('people', 'invite, change and remove people');
  const role = () =>
    new Option('--role <role>', 'a viewer reads, a member also acts, an admin also configures').choices(ROLES);
  people.apiVerb('list', 'list the people (the default)', list, true);
  people
    .apiVerb('invite <email>', 'add a person, and print a link that signs them in once', invite)
    .requiredOption('--name <name>', 'their approvals and comments carry it')
    .addOption(role().default('member'))
    .option('--account <provider:login>', `who they are on a tracker, such as ${EXAMPLE_ACCOUNT}; repeatable`, account);
  people.apiVerb('link <who>', 'print a new link for a person, named by address, name or id', link);
  people
    .apiVerb('edit <who>', 'change a person', edit)
    .option('--name <name>', 'their new name')
    .option('--email <email>', 'their new address')
    .addOption(role())
    .option('--account <provider:login>', 'replaces their accounts; repeatable', account)
    .option('--no-account', 'leaves them no account')
    .option('--force', 'go on although this demotes the last admin');
  people
    .apiVerb('remove <who>', 'remove a person, which ends their sessions and their own keys', remove)
    .addOption(withKeysOption())
    .option('--force', 'go on although this is the last admin');
}
