import { z } from 'zod';
import { BOARD } from '#rules';
import { beadsAdapter, beadsProjectSchema } from '#sources/beads';
import { boardAdapter } from '#sources/board';
import { githubAdapter, githubProjectSchema, type GithubProject } from '#sources/github';
import { linearAdapter, linearProjectSchema } from '#sources/linear';
import type { TrackerAdapter } from '#sources/port';
import { webhookAdapter, webhookProjectSchema } from '#sources/webhook';

/** To add a tracker, add a folder beside `github` and an entry both here and in `ADAPTERS`. */
export const projectSchema = z.discriminatedUnion(
  'provider',
  [githubProjectSchema, linearProjectSchema, webhookProjectSchema, beadsProjectSchema],
  {
    error: ({ code }) => (code === 'invalid_union' ? `must be one of ${Object.keys(ADAPTERS).join(', ')}` : undefined),
  },
);

const ADAPTERS = { github: githubAdapter, linear: linearAdapter, webhook: webhookAdapter, beads: beadsAdapter };

/** A field that its provider does not have reads as absent. */
export type ProjectSpec = z.output<typeof projectSchema> &
  Partial<Pick<GithubProject, 'apiUrl' | 'pollSeconds' | 'token' | 'app' | 'webhookSecret'>>;

/** The board's project is built in, so nobody writes a spec for it. */
export type Provider = ProjectSpec['provider'] | typeof BOARD;

export function adapterFor({ provider }: { provider: Provider }): TrackerAdapter<ProjectSpec> {
  return provider === BOARD ? boardAdapter : ADAPTERS[provider];
}

/** The ref that a tracker's page URL names. Anything else is taken to be a ref already. */
export function refFrom(refOrUrl: string): string {
  const url = URL.canParse(refOrUrl) ? new URL(refOrUrl) : undefined;
  const adapters = [...Object.values(ADAPTERS), boardAdapter];
  return (url && adapters.map((adapter) => adapter.refIn(url)).find(Boolean)) ?? refOrUrl;
}
