import type { WatchedRepository } from '#domain/projects';
import type { Findings } from '#domain/runs';
import {
  baseOf,
  citationsIn,
  CLOSENESS,
  closeness,
  closestTo,
  endsInName,
  includesName,
  lastPartsOf,
  type Check,
  type Citation,
  type GateResult,
  type JudgedClaim,
} from '#rules';
import { TrackerError, type CodeHost, type PullRequest } from '#sources/port';

/** A repository that the run's work may be in. Without `code`, no project watches it. */
export interface CandidateRepository extends Partial<WatchedRepository> {
  slug: string;
  code?: (() => Promise<CodeHost>) | undefined;
}

export type FoundPull = PullRequest & { code: CodeHost; project?: WatchedRepository['project'] | undefined };

export interface LookedUp {
  claim: JudgedClaim;
  pull?: FoundPull;
  /** The token lacks the permission to look the claim up. */
  wasRefused?: boolean;
}

/** Only the host knows whether another name leads to a repository, since either may have been renamed a moment ago. */
async function candidatesCalled(path: string, remote: string | undefined, candidates: CandidateRepository[]) {
  const named = candidates.filter(({ slug }) => endsInName(path, slug));
  if (named.length) return named.length > 1 ? closestTo({ remote }, named) : named;
  for (const candidate of candidates) {
    const name = lastPartsOf(path, candidate.slug);
    const isLikely = candidates.length === 1 || includesName(candidate.formerSlugs ?? [], name);
    if (isLikely && (await (await candidate.code?.())?.answersTo(name))) return [candidate];
  }
  return [];
}

/** A URL with a longer path than `owner/repo` names a repository only on a server that is known to have that sub-path. */
function namesRepository(path: string, remote: string | undefined, candidates: CandidateRepository[]): boolean {
  const isOnSite = ({ site, slug }: CandidateRepository) =>
    site && closeness({ remote }, site, slug) === CLOSENESS.sameBase;
  return path === lastPartsOf(path) || candidates.some(isOnSite);
}

/** The host and sub-path of the server that a pull request's URL is on. */
function serverIn(url: string, slug: string): string | undefined {
  const [cited] = citationsIn(url);
  const base = cited?.kind === 'pull_request' ? baseOf(cited.remote ?? '', slug) : new URL(url).origin;
  return base?.replace(/^\w+:\/\/(www\.)?/, '');
}

export async function lookUp(
  citation: Exclude<Citation, { kind: 'tests' }>,
  candidates: CandidateRepository[],
): Promise<LookedUp> {
  const { kind, text, repository, remote } = citation;
  const judged = (verdict: JudgedClaim['verdict'], detail: string) => ({ claim: { kind, text, verdict, detail } });
  if (!candidates.length) return judged('unchecked', 'The run has no known repository.');
  const [candidate, other] = repository ? await candidatesCalled(repository, remote, candidates) : candidates;
  if (!candidate && !namesRepository(repository!, remote, candidates))
    return judged('unchecked', `No project watches ${remote}.`);
  if (!candidate)
    return judged('refuted', `It is in ${repository}, not in ${candidates.map(({ slug }) => slug).join(' or ')}.`);
  if (other) return judged('unchecked', 'It does not say which repository it is in.');
  if (!candidate.code) return judged('unchecked', `No project watches ${candidate.slug}.`);

  const code = await candidate.code();
  if (citation.kind === 'commit') {
    try {
      return (await code.hasCommit(citation.sha))
        ? judged('confirmed', `It is in ${candidate.slug}.`)
        : judged('refuted', `${candidate.slug} has no such commit.`);
    } catch (error) {
      // The pull request and its checks need other permissions, and may still show a fault.
      if (!(error instanceof TrackerError && error.kind === 'permanent' && error.status === 403)) throw error;
      return { ...judged('unchecked', error.message), wasRefused: true };
    }
  }
  const pull = await code.pullRequest(citation.number);
  if (!pull) return judged('refuted', `${candidate.slug} has no such pull request.`);
  const server = remote && serverIn(text, candidate.slug);
  if (server && server !== serverIn(pull.url, candidate.slug))
    return judged('refuted', `${candidate.slug} is not on ${server}.`);
  return {
    ...judged('confirmed', `It is in ${candidate.slug}, and ${pull.state}.`),
    pull: { ...pull, code, project: candidate.project },
  };
}

export const looksLikeTest = ({ name, command }: GateResult) => /test|spec/i.test(`${name} ${command}`);

/** Judges a claim that the tests pass by the gates that look like tests, or else by the pull request's checks. */
export function judgeTestClaim(text: string, { gates }: Findings, remote: Check | undefined): JudgedClaim {
  const testGates = gates.filter(looksLikeTest);
  const results = testGates.map(({ exitCode }) => exitCode === 0);
  if (!results.length && remote && !remote.isFinal) results.push(remote.passed);
  const claim = { kind: 'tests', text } as const;
  if (!results.length) return { ...claim, verdict: 'unchecked', detail: 'No gate that looks like a test was run.' };
  const source = testGates.length ? 'when they were run again' : 'on the pull request';
  return results.every(Boolean)
    ? { ...claim, verdict: 'confirmed', detail: `They passed ${source}.` }
    : { ...claim, verdict: 'refuted', detail: `They failed ${source}.` };
}
