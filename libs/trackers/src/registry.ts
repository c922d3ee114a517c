import { z } from 'zod';
import { githubAdapter } from './github/github-adapter.js';
import { githubProjectSchema } from './github/github-project.js';
import { linearAdapter } from './linear/linear-adapter.js';
import { linearProjectSchema } from './linear/linear-project.js';
import type { TrackerAdapter } from './tracker.js';

/** A new tracker is a folder beside `github`, and an entry in each of these two. */
export const projectSchema = z.discriminatedUnion('provider', [githubProjectSchema, linearProjectSchema], {
  error: ({ code }) => (code === 'invalid_union' ? `must be one of ${Object.keys(ADAPTERS).join(', ')}` : undefined),
});

const ADAPTERS = { github: githubAdapter, linear: linearAdapter };

export type ProjectSpec = z.output<typeof projectSchema>;

export function adapterFor({ provider }: Pick<ProjectSpec, 'provider'>): TrackerAdapter<ProjectSpec> {
  return ADAPTERS[provider];
}
