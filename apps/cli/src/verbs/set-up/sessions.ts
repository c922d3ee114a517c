import type { Session, Verb } from '../helpers/verb.js';

async function list({ api, out }: Session, { all }: { all?: boolean }): Promise<void> {
  const page = await api.listSessions({ query: { all } });
  out.result(
    page,
    () =>
      out.table(page.sessions, [
        ['session', (session) => session.id],
        ['who', (session) => session.name, 'clip'],
        ['kind', ({ kind, isCurrent }) => (isCurrent ? `this ${kind}` : kind)],
        ['on', (session) => session.client, 'clip'],
        ['from', (session) => session.address],
        ['last used', (session) => out.ago(session.lastUsedAt ?? session.createdAt)],
      ]) || 'No session is open.',
  );
}

async function end({ api, out }: Session, id: string): Promise<void> {
  // The API answers ok for an unknown id too, and a typo must not leave a stolen session open.
  const all = (await api.getMe()).role === 'admin';
  const found = (await api.listSessions({ query: { all } })).sessions.find((session) => session.id === id);
  if (!found) throw new Error(`There is no open session${all ? '' : ' of yours'} with that id.`);
  out.result(await api.endSession({ path: { id } }), () => `Ended the session of ${found.name} on ${found.client}.`);
}

export function sessionVerbs(program: Verb): void {
  program
    .jsonVerb('login [server]', 'sign this terminal in as yourself, through the browser')
    .action(async (server: string | undefined, options: { json?: boolean }) =>
      (await import('../../client/terminal-session.js')).logIn(server, options),
    );
  program
    .jsonVerb('logout', 'end the session that "login" opened')
    .action(async (options: { json?: boolean }) => (await import('../../client/terminal-session.js')).logOut(options));
  const sessions = program.group('sessions', 'list and end the browsers and terminals that are signed in');
  sessions.apiVerb('list', 'list your sessions (the default)', list, true).option('--all', "everyone's, for an admin");
  sessions.apiVerb('end <id>', 'end a session', end);
}
