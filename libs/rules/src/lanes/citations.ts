import { sourcesWith } from '#descriptions';
import { plainText } from '../answer/plain-text.js';

interface Place {
  /** `owner/repo`, if it names one. From a URL, this is the whole path, with any sub-path of the server. */
  repository?: string | undefined;
  host?: string | undefined;
  /** The repository's part of the URL. */
  remote?: string | undefined;
}

/** Something that an agent says of its work, and that can be looked up. */
export type Citation = { text: string } & (
  ({ kind: 'commit'; sha: string } & Place) | ({ kind: 'pull_request'; number: number } & Place) | { kind: 'tests' }
);

/** Each citation costs a look-up. The last ones are kept, because agents conclude at the end. */
const MOST_CITATIONS = 30;

const SLUG = String.raw`[\w.-]{1,100}/[\w.-]{1,100}`;
const URL_PATH = String.raw`[\w.~-]{1,100}(?:/[\w.~-]{1,100}){1,7}?`;
const SHA = String.raw`[0-9a-f]{7,40}(?![\w-])`;
const MARKUP = String.raw`[\s:*_\x60'"(\[]{1,8}`;

const pathsOf = (part: 'pullPath' | 'commitPath') =>
  sourcesWith('code')
    .map(({ code }) => code[part])
    .join('|');

/** An API's URL, as in a command that the agent quotes, cites nothing. */
const API_PATH = /(^|\/)repos\/[^/]+\/[^/]+$/;

const CITED = new RegExp(
  [
    String.raw`(?<remote>https?://(?<host>[\w.-]{1,200}(?::\d{1,5})?)/(?<urlRepo>${URL_PATH}))/(?:(?:${pathsOf('pullPath')})/(?<urlPull>\d{1,9})\b|(?:${pathsOf('commitPath')})/(?<urlSha>${SHA}))`,
    String.raw`\b(?:PR|pull request)${MARKUP}(?<repo>${SLUG})?#(?<pull>\d{1,9})\b(?!\]\(http)`,
    // Hex alone may be any digest, so it counts only where the agent calls it a commit.
    String.raw`\b(?:commit(?:s|ted)?|pushed)(?: (?:it|this|as|in|at|is|id|hash|sha)){0,3}${MARKUP}(?<sha>${SHA})(?!\x60?\]\(http)`,
  ].join('|'),
  'gi',
);

const TESTS_PASS =
  /\b(?:tests?|test suite|gates?)(?: (?:now|all|still|are|is|have)){0,3} (?:pass(?:es|ed|ing)?|green)\b/i;
const HEDGED =
  /\b(?:not|no|none|never|if|once|until|unless|whether|should|some|most|except|but|fail\w*)\b|n['’]t\b|\?/i;

function citationOf({ 0: whole, groups = {} }: RegExpMatchArray): Citation | undefined {
  const { remote, host, urlRepo, urlPull, urlSha, repo, pull, sha = urlSha } = groups;
  if (urlRepo && API_PATH.test(urlRepo)) return undefined;
  const place = { repository: urlRepo ?? repo, host: host?.toLowerCase(), remote };
  if (!sha)
    return {
      kind: 'pull_request',
      text: host ? whole : `${repo ?? ''}#${pull}`,
      number: Number(urlPull ?? pull),
      ...place,
    };
  // A word such as "defaced" is hex too.
  if (!host && !/\d/.test(sha)) return undefined;
  return { kind: 'commit', text: host ? whole : sha, sha: sha.toLowerCase(), ...place };
}

export function citationsIn(output: string): Citation[] {
  const answer = plainText(output);
  const cited = [...answer.matchAll(CITED)].flatMap((match) => citationOf(match) ?? []);
  const distinct = [...new Map(cited.map((citation) => [citation.text.toLowerCase(), citation])).values()];
  const testsClaim = answer
    .split(/\n|(?<=[.!?])\s/)
    .findLast((sentence) => TESTS_PASS.test(sentence) && !HEDGED.test(sentence));
  const tests: Citation[] = testsClaim ? [{ kind: 'tests', text: TESTS_PASS.exec(testsClaim)![0] }] : [];
  return [...distinct.slice(-MOST_CITATIONS), ...tests];
}
