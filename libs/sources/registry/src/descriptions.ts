import { beads } from '#descriptions/beads';
import { board } from '#descriptions/board';
import { gitea } from '#descriptions/gitea';
import { github } from '#descriptions/github';
import { linear } from '#descriptions/linear';
import type { Filters, SourceDescription } from '#descriptions/port';
import { webhook } from '#descriptions/webhook';

export * from '#descriptions/port';

/** Every source, in the order that people are offered them. A new one is listed here, and its adapter in `registry.ts`. */
const REGISTERED = [github, gitea, linear, beads, webhook, board] as const;

type Registered = (typeof REGISTERED)[number];
type Having<Part extends keyof SourceDescription> = Extract<Registered, Record<Part, object>>;

export type Provider = Registered['provider'];
export type DescriptionOf<Name extends Provider> = Extract<Registered, { provider: Name }>;
export type TokenProvider = Having<'api'>['provider'];
export type CodeProvider = Having<'code'>['provider'];
export type AccountIdField = Having<'account'>['account']['id']['name'];
export type AccountHostField = Having<'account'>['account']['host']['name'];
export type WorkspaceField = Extract<Having<'account'>['account'], { kind: 'member' }>['host']['name'];

export type Described = SourceDescription & { provider: Provider };
export type SourceWith<Part extends keyof SourceDescription> = Described & Required<Pick<SourceDescription, Part>>;

export const SOURCES: readonly Described[] = REGISTERED;

/** The source that forms and examples begin with, and that flags and templates without a provider's name are for. */
export const DEFAULT_SOURCE: SourceWith<'watching' | 'api' | 'account' | 'code'> = github;

export function sourcesWith<Part extends keyof SourceDescription>(...parts: Part[]): SourceWith<Part>[] {
  return SOURCES.filter((source): source is SourceWith<Part> => parts.every((part) => source[part]));
}

export const PROVIDERS = SOURCES.map(({ provider }) => provider);
export const TOKEN_PROVIDERS = sourcesWith('api').map(({ provider }) => provider as TokenProvider);
export const CODE_PROVIDERS = sourcesWith('code').map(({ provider }) => provider as CodeProvider);

/** Undefined for a provider that is not registered, which a posted event may name. */
export function descriptionOf(provider: Provider): Described;
export function descriptionOf(provider: unknown): Described | undefined;
export function descriptionOf(provider: unknown): Described | undefined {
  return SOURCES.find((source) => source.provider === provider);
}

export interface Located {
  provider: string;
  apiUrl?: string | null | undefined;
}

/** The API that a project or a token is for. Undefined for a source that has none. */
export function apiUrlOf({ provider, apiUrl }: Located): string | undefined {
  return apiUrl ?? descriptionOf(provider)?.api?.defaultUrl;
}

/** The server that a project is on, as people know it. Undefined for a source that has no API. */
export function serverOf(project: Located): string | undefined {
  const apiUrl = apiUrlOf(project);
  return apiUrl && descriptionOf(project.provider)?.api?.serverOf(new URL(apiUrl));
}

/** What a project watches, such as `acme/shop`. */
export function watchedBy({ provider, filters }: { provider: string; filters: object }): string {
  return descriptionOf(provider)?.watching?.summaryOf(filters as Filters) ?? provider;
}
