import { FETCH } from '../git/remote.js';
import { withSettings } from '../git/settings.js';
import type { Job } from '../job.js';

export const RECENT_COMMITS = 50;

/**
 * A sandbox may be unable to reach the remote of a partial clone. So the runner fetches the files of the latest commits,
 * which a diff, a rebase or a look at recent history needs. False for a clone that is not partial.
 */
export async function fetchRecentFiles({ repository, signal }: Job, commits: string[]): Promise<boolean> {
  const { git, remote, settings } = repository;
  if (!remote || !(settings.has(`remote.${remote}.promisor`) || settings.has('extensions.partialclone'))) return false;
  const list = ['rev-list', '--objects', '--no-object-names', '--missing=print', `--max-count=${RECENT_COMMITS}`];
  const env = withSettings([['fetch.negotiationAlgorithm', 'noop']]);
  // In a clone without trees, the first round brings the trees that name the files.
  for (let round = 0; round < 2; round++) {
    const lines = [];
    for (const commit of new Set(commits)) lines.push(await git.run([...list, commit, '--'], { signal }));
    const missing = new Set(lines.join('\n').match(/(?<=^\?)\w+/gm));
    if (!missing.size) break;
    const input = `${[...missing].join('\n')}\n`;
    const { code } = await git.attempt([...FETCH, '--filter=blob:none', '--stdin', '--', remote], {
      input,
      env,
      signal,
    });
    if (code !== 0) break;
  }
  return true;
}
