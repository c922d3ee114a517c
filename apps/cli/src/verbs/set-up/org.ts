import { yesOrNo } from '../../words.js';
import type { Session, Verb } from '../helpers/verb.js';

async function show({ api, out, login }: Session): Promise<void> {
  const me = await api.getMe();
  out.result(me, () =>
    out.fields({
      Organization: `${me.org.name} (${me.org.id})`,
      Operator: me.org.isOperator ? 'yes, it runs this server' : 'no',
      Server: login.apiUrl,
      Person: !!me.person && `${me.person.name} (${me.person.email}), ${me.person.role}`,
      Key: `${me.key.name} (${me.key.id})${me.key.readOnly ? ', read-only' : ''}`,
    }),
  );
}

async function list({ api, out }: Session): Promise<void> {
  const page = await api.listOrganizations();
  out.result(page, () =>
    out.table(page.organizations, [
      ['organization', (org) => org.id],
      ['name', (org) => org.name, 'clip'],
      ['operator', (org) => yesOrNo(org.isOperator)],
      ['created', (org) => out.ago(org.createdAt)],
    ]),
  );
}

async function create({ api, out }: Session, name: string): Promise<void> {
  const made = await api.createOrganization({ body: { name } });
  out.result(made, () => [
    `Made organization ${made.org.name} (${made.org.id}). Its keys are shown only this once:`,
    out.fields({ 'Admin key': made.userKey.key, 'Runner key': made.runnerKey.key }),
  ]);
}

export function orgVerbs(program: Verb): void {
  const org = program.group('org', 'show and create organizations; recover a lost admin key');
  org.apiVerb('show', 'show the organization and key in use (the default)', show, true);
  org.apiVerb('list', 'list the organizations (operator only)', list);
  org.apiVerb('create <name>', 'make an organization with its first keys (operator only)', create);
  org
    .jsonVerb('recover', 'make a new admin key straight in the database, without any key')
    .option('--org <id>', "the organization (default: the operator's)")
    .action(async (options: { org?: string; json?: boolean }) =>
      (await import('../../serve/recover.js')).recover(options),
    );
}
