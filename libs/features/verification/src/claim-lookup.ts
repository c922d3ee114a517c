import type { Findings } from '#domain/runs';
import { normalizeName, includesName, type Check, type Citation, type GateResult, type JudgedClaim } from '#rules';
import { TrackerError, type CodeHost, type PullRequest } from '#sources/port';

/** A repository that the run's work may be in. Without `code`, no project watches it. */
export interface Home {
  slug: string;
  formerSlugs?: string[] | undefined;
  code?: (() => Promise<CodeHost>) | undefined;
}

export type FoundPull = PullRequest & { code: CodeHost };

export interface LookedUp {
  claim: JudgedClaim;
  pull?: FoundPull;
  /** The token may not look it up. */
  wasRefused?: boolean;
}

/** Only the host knows whether another name leads to a repository, since either may have been renamed a moment ago. */
async function homesCalled(name: string, homes: Home[]): Promise<Home[]> {
  const named = homes.filter(({ slug }) => normalizeName(slug) === normalizeName(name));
  if (named.length) return named;
  for (const home of homes) {
    const isLikely = homes.length === 1 || includesName(home.formerSlugs ?? [], name);
    if (isLikely && (await (await home.code?.())?.answersTo(name))) return [home];
  }
  return [];
}

export async function lookUp(citation: Exclude<Citation, { kind: 'tests' }>, homes: Home[]): Promise<LookedUp> {
  const { kind, text, repository, host } = citation;
  const judged = (verdict: JudgedClaim['verdict'], detail: string) => ({ claim: { kind, text, verdict, detail } });
  if (!homes.length) return judged('unchecked', 'The run has no known repository.');
  const [home, other] = repository ? await homesCalled(repository, homes) : homes;
  if (!home) return judged('refuted', `It is in ${repository}, not in ${homes.map(({ slug }) => slug).join(' or ')}.`);
  if (other) return judged('unchecked', 'It does not say which repository it is in.');
  if (!home.code) return judged('unchecked', `No project watches ${home.slug}.`);

  const code = await home.code();
  if (citation.kind === 'commit') {
    try {
      return (await code.hasCommit(citation.sha))
        ? judged('confirmed', `It is in ${home.slug}.`)
        : judged('refuted', `${home.slug} has no such commit.`);
    } catch (error) {
      // The pull request and its checks need other permissions, and may still show a fault.
      if (!(error instanceof TrackerError && error.kind === 'permanent' && error.status === 403)) throw error;
      return { ...judged('unchecked', error.message), wasRefused: true };
    }
  }
  const pull = await code.pullRequest(citation.number);
  if (!pull) return judged('refuted', `${home.slug} has no such pull request.`);
  if (host && host.replace(/^www\./, '') !== new URL(pull.url).host)
    return judged('refuted', `${home.slug} is not on ${host}.`);
  return { ...judged('confirmed', `It is in ${home.slug}, and ${pull.state}.`), pull: { ...pull, code } };
}

export const looksLikeTest = ({ name, command }: GateResult) => /test|spec/i.test(`${name} ${command}`);

/** By the gates that look like tests, or else by the pull request's checks. */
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
