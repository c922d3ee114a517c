import { z } from 'zod';
import { isOwnRepository, type ForgeHints } from '#sources/port';
import type { GithubProject } from '../github-project.js';
import { parsePayload, repositorySchema } from '../github-webhook.js';

const numbered = z.object({ number: z.int().positive(), pull_request: z.unknown().optional() });
const ciEvent = z.object({ head_sha: z.string(), pull_requests: z.array(numbered.nullable()).nullish() }).optional();

const payloadSchema = z.object({
  repository: repositorySchema,
  pull_request: numbered.optional(),
  issue: numbered.optional(),
  check_run: ciEvent,
  check_suite: ciEvent,
  workflow_run: ciEvent,
  workflow_job: ciEvent,
  /** Of a commit status. */
  sha: z.string().optional(),
  /** A push gives the whole ref. The creation or deletion of one gives its short name and its type. */
  ref: z.string().nullish(),
  ref_type: z.string().optional(),
});

/** The kind of event is told from the body, because the header that names it is not signed. */
export function readGithubHints(project: GithubProject, body: Buffer): ForgeHints {
  const payload = parsePayload(payloadSchema, body);
  const { repository, issue, ref } = payload;
  if (repository && !isOwnRepository(project, repository)) return { pulls: [], branches: [], commits: [] };
  const ci = payload.check_run ?? payload.check_suite ?? payload.workflow_run ?? payload.workflow_job;
  const pulls = [payload.pull_request, issue?.pull_request ? issue : undefined, ...(ci?.pull_requests ?? [])];
  const branch = payload.ref_type === 'branch' ? ref : ref?.match(/^refs\/heads\/(.+)/)?.[1];
  const commit = ci?.head_sha ?? payload.sha;
  return {
    pulls: pulls.flatMap((pull) => pull?.number ?? []),
    branches: branch ? [branch] : [],
    commits: commit ? [commit] : [],
  };
}
