import { z } from 'zod';
import {
  descriptionOf,
  serverOf,
  sourcesWith,
  type AccountHostField,
  type AccountIdField,
  type Located,
  type SourceWith,
  type WorkspaceField,
} from '#descriptions';
import { nonBlank } from './problems.js';
import { normalizeName } from './text.js';

export const ACCOUNT_SOURCES = sourcesWith('account');

export const MOST_ACCOUNTS = 50;

const hostSchema = z
  .string()
  .max(260)
  .regex(/^[\w.-]+(:\d+)?(\/[\w.~-]+)*$/, 'must be a host, such as git.example.com');

export const accountSchema = z.strictObject({
  provider: z.enum(ACCOUNT_SOURCES.map(({ provider }) => provider)),
  host: hostSchema
    .nullish()
    .describe(
      "Its server or workspace. A server is needed only where the organization watches several of the provider's.",
    ),
  id: nonBlank(100).describe('Its login, or its id where the source has no logins.'),
});

export const accountsSchema = z.array(accountSchema).max(MOST_ACCOUNTS);

/** Who an agent or a person is on one source. */
export interface Account {
  provider: string;
  host?: string | null | undefined;
  id: string;
}

/** Each source has two fields by which one account on it can be written without the list. */
type AccountField = AccountIdField | AccountHostField;
export type AccountShorthand = { [Field in AccountField]?: string | null | undefined };
export type AccountHolder = AccountShorthand & { accounts?: readonly Account[] | undefined };

type OptionalText = z.ZodOptional<z.ZodString>;

/** The fields of the config by which an agent or a person states accounts. `accountsOf` reads them. */
export const accountFields = {
  accounts: accountsSchema.optional().describe('The accounts that it acts as.'),
  ...(Object.fromEntries(
    ACCOUNT_SOURCES.flatMap(({ account: { kind, id, host } }) => [
      [id.name, z.string().min(1).max(100).optional()],
      [host.name, (kind === 'login' ? hostSchema : z.string().min(1).max(100)).optional()],
    ]),
  ) as Record<AccountField, OptionalText>),
};

/** The fields by which a route's target names an agent by an account. */
export const targetAccountFields = Object.fromEntries(
  ACCOUNT_SOURCES.flatMap(({ account: { kind, id, host } }) => {
    const field = (description: string) => nonBlank(100).optional().describe(description);
    if (kind === 'login')
      return [[id.name, field(`The agent with this ${id.label}, which must be a reviewer or an assignee.`)]];
    return [
      [id.name, field(`The agent with this ${id.label}, which must be assignee or delegate.`)],
      [host.name, field("That user's workspace.")],
    ];
  }),
) as Record<AccountIdField | WorkspaceField, OptionalText>;

function shorthandAccount(holder: AccountShorthand, { provider, account }: SourceWith<'account'>): Account | undefined {
  const id = holder[account.id.name as AccountField];
  return id ? { provider, host: holder[account.host.name as AccountField] ?? null, id } : undefined;
}

/** Every account that the holder states, in either form, once. */
export function accountsOf(holder: AccountHolder): Account[] {
  const listed = (holder.accounts ?? []).map(({ provider, host, id }) => ({ provider, host: host ?? null, id }));
  const all = [...ACCOUNT_SOURCES.flatMap((source) => shorthandAccount(holder, source) ?? []), ...listed];
  return all.filter((account, index) => all.findIndex((other) => isSameAccount(account, other)) === index);
}

/** The first account on each source, under that source's own fields. */
export function shorthandOf(accounts: readonly Account[]): Record<AccountField, string | null> {
  const fields = ACCOUNT_SOURCES.flatMap(({ provider, account: { id, host } }) => {
    const first = accounts.find((account) => account.provider === provider);
    return [
      [id.name, first?.id ?? null],
      [host.name, first?.host ?? null],
    ];
  });
  return Object.fromEntries(fields) as Record<AccountField, string | null>;
}

export const isLogin = ({ provider }: Pick<Account, 'provider'>) => descriptionOf(provider)?.account?.kind === 'login';

/** A login without a host is not the same as one with a host. Use `accountsOn` to place it first. */
export function isSameAccount(a: Account, b: Account): boolean {
  const isSameHost = !isLogin(a) || normalizeName(a.host ?? '') === normalizeName(b.host ?? '');
  return a.provider === b.provider && normalizeName(a.id) === normalizeName(b.id) && isSameHost;
}

/**
 * The accounts that count on this project's tracker. `watched` is all of the organization's projects: a login that
 * fits several of their servers could be a stranger's on any of them, so it counts on none.
 */
export function accountsOn(accounts: readonly Account[], project: Located, watched: readonly Located[]): Account[] {
  const server = serverOf(project);
  const servers = new Set([project, ...watched].filter(({ provider }) => provider === project.provider).map(serverOf));
  return accounts.filter((account) => {
    if (account.provider !== project.provider) return false;
    const host = normalizeName(account.host ?? '');
    if (!isLogin(account) || host === server?.toLowerCase()) return true;
    const fitting = [...servers].filter((one) => !host || `${one}/`.toLowerCase().startsWith(`${host}/`));
    return fitting.length === 1 && fitting[0] === server;
  });
}

/** The account that an agent works under on an item. On a source without accounts, that is its first login. */
export function accountForItem(accounts: readonly Account[], item?: { provider: string; url: string }) {
  if (!item || !descriptionOf(item.provider)?.account) return accounts.find(isLogin);
  const own = accounts.filter(({ provider }) => provider === item.provider);
  const isOfPage = ({ host }: Account) => !!host && item.url.toLowerCase().includes(`://${host.toLowerCase()}/`);
  return own.find(isOfPage) ?? own.find(({ host }) => !host) ?? own[0];
}

/** The account by which a route's target names its agent, with the source that it is on. */
export function targetAccountOf(agentRef: AccountShorthand) {
  for (const source of ACCOUNT_SOURCES) {
    const account = shorthandAccount(agentRef, source);
    if (account) return { ...account, source, fields: source.account };
  }
  return undefined;
}

/** Whether the account is one that a target means. A target gives no server, so a login on any of them fits. */
export function fitsTarget(account: Account, wanted: Account): boolean {
  return (
    isSameAccount({ ...account, host: null }, { ...wanted, host: null }) &&
    (!wanted.host || wanted.host === account.host)
  );
}

/** A target's account as one text, for storing with a request: `provider:id`, or `provider:workspace/id`. */
export function accountKeyOf(agentRef: AccountShorthand): string {
  const { provider, host, id } = targetAccountOf(agentRef)!;
  return `${provider}:${host ? `${host}/` : ''}${id}`;
}

export function accountInKey(key: string): Account {
  const [, provider = '', name = ''] = /^([^:]*):(.*)$/s.exec(key) ?? [];
  const divide = isLogin({ provider }) ? -1 : name.indexOf('/');
  return { provider, host: divide < 0 ? null : name.slice(0, divide), id: name.slice(divide + 1) };
}
