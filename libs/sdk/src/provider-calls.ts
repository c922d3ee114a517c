import type { Parallax } from './generated/sdk.gen.js';
import type { TokenSaveDto } from './generated/types.gen.js';

/** The providers that have a method of this form, as the method spells them. */
type NamedIn<
  Start extends string,
  End extends string,
  Method = keyof Parallax,
> = Method extends `${Start}${infer Name}${End}` ? Name : never;

const spelt = (provider: string) => provider.charAt(0).toUpperCase() + provider.slice(1);

/** The calls for the token of a provider that is known only while the program runs. It must take a token. */
export function tokenCalls(api: Parallax, provider: string) {
  const name = spelt(provider) as NamedIn<'save', 'Token'>;
  return {
    save: (options: { body: TokenSaveDto; query?: { version?: number } }) => api[`save${name}Token`](options),
    remove: (projectId?: string) => api[`delete${name}Token`]({ query: { projectId } }),
  };
}

/** Like `tokenCalls`, for a provider that hosts repositories. */
export function repositoryCalls(api: Parallax, provider: string) {
  const name = spelt(provider) as NamedIn<'list', 'Repositories'>;
  return {
    list: (projectId?: string) => api[`list${name}Repositories`]({ query: { projectId } }),
    labels: (repo: string) => api[`list${name}Labels`]({ query: { repo } }),
  };
}
