import type { MissingPermission } from '#sources/port';
import { permissionLackingToPost } from '../github-access.js';
import type { GithubApi } from '../github-api.js';
import { GithubPermissions } from '../github-permissions.js';
import type { GithubProject } from '../github-project.js';

export async function missingToFollow(
  api: GithubApi,
  project: GithubProject,
  { merges }: { merges: boolean },
): Promise<MissingPermission[]> {
  const reads = new GithubPermissions(api, project);
  await reads.probe();
  // Checks that an App may not read still show in GitHub's rollup. Nothing stands in for the other reads.
  const missing = reads
    .missing(new Set())
    .map((read) => ({ ...read, blocksRoutes: read.permission !== 'Checks: read' }));

  // Neither request can change anything: the first names no ref, and no workflow run has the number 0.
  const writes = [
    {
      path: 'git/refs',
      consequence:
        'Pull requests cannot be merged, updated or taken out of draft, threads stay unresolved, and branches are not deleted.',
      blocksRoutes: merges,
    },
    {
      path: 'actions/runs/0/rerun-failed-jobs',
      consequence: 'A failed job cannot be run again, so a flaky one goes to the agent.',
      blocksRoutes: false,
    },
  ];
  for (const { path, consequence, blocksRoutes } of writes) {
    const permission = await permissionLackingToPost(api, path);
    if (permission) missing.push({ permission, consequence, blocksRoutes });
  }
  return missing;
}
