import type { Session, Verb } from '../helpers/verb.js';

async function printLink({ api, out, login }: Session): Promise<void> {
  if ((await api.getMe()).key.readOnly) {
    out.note('A read-only key cannot make a sign-in link. Open this, and paste the key:');
    const url = `${login.apiUrl}/sign-in`;
    return out.result({ url, expiresAt: null }, () => url);
  }
  const link = await api.createSignInLink();
  out.note(`This link signs you in. It works once, within ${out.duration(new Date().toISOString(), link.expiresAt)}:`);
  out.result(link, () => link.url);
}

export function dashboardVerb(program: Verb): void {
  program.apiVerb('dashboard', 'print a link that opens the dashboard, signed in', printLink);
}
