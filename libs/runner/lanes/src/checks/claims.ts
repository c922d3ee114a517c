import { citationsIn, endsInName, type Evidence } from '#rules';
import { signedFormOf } from '../git/signing.js';
import type { Job } from '../job.js';
import { short } from '../words.js';

type Claim = Evidence['claims'][number];

async function judge({ repository, order }: Job, sha: string, tip: string): Promise<Pick<Claim, 'verdict' | 'detail'>> {
  const { git, name } = repository;
  // By object id alone: a branch or tag that is named like one proves nothing.
  const objects = await git.lines(['rev-parse', `--disambiguate=${sha}`]);
  let exists = false;
  for (const object of objects) {
    if ((await git.run(['cat-file', '-t', object])) !== 'commit') continue;
    if (await git.contains(tip, object))
      return { verdict: 'confirmed', detail: `It is in the history of ${short(tip)}.` };
    const signed = await signedFormOf(repository, order.key, object);
    if (signed !== object && (await git.contains(tip, signed)))
      return {
        verdict: 'confirmed',
        detail: `It was signed, and is ${short(signed)} in the history of ${short(tip)}.`,
      };
    exists = true;
  }
  if (!exists && (await git.run(['rev-parse', '--is-shallow-repository'])) === 'true')
    return {
      verdict: 'unchecked',
      detail: `"${name}" is a shallow clone, so this commit may be older than its history.`,
    };
  return exists
    ? { verdict: 'unchecked', detail: `"${name}" has this commit, but not in the history of ${short(tip)}.` }
    : { verdict: 'refuted', detail: `The repository "${name}" has no such commit.` };
}

/** A verdict on each commit that the answer cites, unless it says that the commit is another repository's. */
export async function judgeCitedCommits(job: Job, answer: string, tip: string): Promise<Claim[]> {
  const claims: Claim[] = [];
  for (const citation of citationsIn(answer)) {
    if (citation.kind !== 'commit') continue;
    if (citation.repository && !endsInName(citation.repository, job.repository.clone.source ?? '')) continue;
    claims.push({ kind: 'commit', text: citation.text, ...(await judge(job, citation.sha, tip)) });
  }
  return claims;
}
