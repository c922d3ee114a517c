import { z } from 'zod';
import { DEFAULT_SOURCE, type SourceWith } from '#descriptions';
import { accountFields, accountsOf } from '#rules';
import { flagIn, LOGIN_SOURCES, loginFlagOf } from '../source-flags.js';
import type { Entry } from './config-draft.js';
import type { InitOptions, Setup } from './setup.js';

type Source = SourceWith<'account'>;

const withoutAt = (login: string) => login.replace(/^@/, '');

/** The file has not been validated yet, so an agent whose accounts are malformed counts as having none. */
export const accountsIn = (agent: Entry) => accountsOf(z.object(accountFields).safeParse(agent).data ?? {});

const givenFor = (options: InitOptions, source: Source) =>
  flagIn<[profile: string, login: string][]>(options, loginFlagOf(source)) ?? [];

export const profilesGivenLogins = (options: InitOptions) =>
  LOGIN_SOURCES.flatMap((source) => givenFor(options, source).map(([profile]) => profile));

/** Only the usual source is asked about before the config or a flag shows that another is in use. */
function isInUse({ options, draft }: Setup, { provider, watching }: Source): boolean {
  const isFlagged = !!watching && !!flagIn(options, watching.flag.name);
  return (
    provider === DEFAULT_SOURCE.provider ||
    isFlagged ||
    draft.entries('projects').some((project) => project.provider === provider)
  );
}

async function askLogin(setup: Setup, source: Source, profile: string, agent: Entry): Promise<string> {
  const { options, dialogue } = setup;
  const validate = (login: string) =>
    /^[a-z\d][\w.-]{0,99}(\[bot\])?$/i.test(withoutAt(login))
      ? undefined
      : `"${login}" is not a ${source.account.id.label}.`;
  const given = givenFor(options, source).findLast(([name]) => name === profile)?.[1];
  const problem = given === undefined ? undefined : validate(given);
  if (problem) dialogue.refuse(problem);
  else if (given) return withoutAt(given);
  if (accountsIn(agent).some(({ provider }) => provider === source.provider) || !isInUse(setup, source)) return '';
  const question = `Which ${source.name} account does ${profile} act as? Leave it empty if it has none.`;
  return withoutAt(await dialogue.text(question, { validate }));
}

/** The logins that the agent should gain or change, by their fields in the config. */
export async function askLogins(setup: Setup, profile: string, agent: Entry): Promise<Record<string, string>> {
  const logins: Record<string, string> = {};
  for (const source of LOGIN_SOURCES) {
    const login = await askLogin(setup, source, profile, agent);
    const field = source.account.id.name;
    if (login && login !== agent[field]) logins[field] = login;
  }
  return logins;
}
