import { sourcesWith, type SourceWith } from '#descriptions';

/** The sources whose projects `init` adds. */
export const INIT_SOURCES = sourcesWith('watching', 'api');

/** The sources on which `init` can give an agent a login. */
export const LOGIN_SOURCES = sourcesWith('account').filter(({ account }) => account.kind === 'login');

/** The names of a source's flags of `init`. */
export const projectFlagsOf = ({ provider, watching }: SourceWith<'watching'>) => ({
  sources: watching.flag.name,
  token: `${provider}-token`,
  apiUrl: `${provider}-api-url`,
});

export const loginFlagOf = ({ provider }: SourceWith<'account'>) => `${provider}-login`;

/** The key under which Commander gives a flag's value. */
export const optionKeyOf = (flag: string) => flag.replace(/-(\w)/g, (_dash, letter: string) => letter.toUpperCase());

export const flagIn = <Value>(options: object, flag: string) =>
  Reflect.get(options, optionKeyOf(flag)) as Value | undefined;
