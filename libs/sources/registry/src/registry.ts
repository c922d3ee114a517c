import { z } from 'zod';
import type { DescriptionOf, Provider } from '#descriptions';
import { beadsAdapter, beadsProjectSchema } from '#sources/beads';
import { boardAdapter } from '#sources/board';
import { giteaAdapter, giteaProjectSchema } from '#sources/gitea';
import { githubAdapter, githubProjectSchema, type GithubProject } from '#sources/github';
import { linearAdapter, linearProjectSchema } from '#sources/linear';
import type { AdapterFor, TrackerAdapter } from '#sources/port';
import { webhookAdapter, webhookProjectSchema } from '#sources/webhook';

/** A new source is listed here, in `ADAPTERS`, and in `descriptions.ts`. The board's project is built in, and has no schema. */
const SCHEMAS = [
  githubProjectSchema,
  giteaProjectSchema,
  linearProjectSchema,
  webhookProjectSchema,
  beadsProjectSchema,
] as const;

const ADAPTERS: { [Name in Provider]: AdapterFor<DescriptionOf<Name>, Extract<Parsed, { provider: Name }>> } = {
  github: githubAdapter,
  gitea: giteaAdapter,
  linear: linearAdapter,
  webhook: webhookAdapter,
  beads: beadsAdapter,
  board: boardAdapter,
};

const WRITTEN_PROVIDERS = SCHEMAS.map(({ shape }) => shape.provider.value).join(', ');

export const projectSchema = z.discriminatedUnion('provider', SCHEMAS, {
  error: ({ code }) => (code === 'invalid_union' ? `must be one of ${WRITTEN_PROVIDERS}` : undefined),
});

type Parsed = z.output<(typeof SCHEMAS)[number]>;

/** A field that its provider does not have reads as absent. */
export type ProjectSpec = Parsed &
  Partial<Pick<GithubProject, 'apiUrl' | 'pollSeconds' | 'token' | 'app' | 'webhookSecret'>>;

export function adapterFor({ provider }: { provider: Provider }): TrackerAdapter<ProjectSpec> {
  return ADAPTERS[provider];
}

/** The ref that a tracker's page URL names. Anything else is taken to be a ref already. */
export function refFrom(refOrUrl: string): string {
  if (!URL.canParse(refOrUrl)) return refOrUrl;
  const refs = Object.values(ADAPTERS).map((adapter) => adapter.refIn?.(new URL(refOrUrl)));
  return refs.find(Boolean) ?? refOrUrl;
}
