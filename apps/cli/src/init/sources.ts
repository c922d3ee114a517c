import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { InitOptions } from './setup.js';

const GH_WITHIN_MS = 10_000;

export interface FoundToken {
  token: string;
  /** Where the token was found, in words for a person. */
  source: string;
}

function inVariables(environment: NodeJS.ProcessEnv, names: string[]): FoundToken[] {
  return names.flatMap((name) => {
    const token = environment[name]?.trim();
    return token ? [{ token, source: name }] : [];
  });
}

/** Yields the best token first. `gh` may open a keychain, so it is asked only when no variable's token works. */
async function* findGithubTokens(environment: NodeJS.ProcessEnv, apiUrl?: string): AsyncGenerator<FoundToken> {
  const host = apiUrl ? new URL(apiUrl).host.replace(/^api\./, '') : 'github.com';
  const enterprise = host === 'github.com' ? [] : ['GH_ENTERPRISE_TOKEN', 'GITHUB_ENTERPRISE_TOKEN'];
  yield* inVariables(environment, [...enterprise, 'GITHUB_TOKEN', 'GH_TOKEN']);
  // The token variables are hidden from `gh`, which would otherwise only repeat them.
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^(GH|GITHUB)_(ENTERPRISE_)?TOKEN$/.test(name)),
  );
  const asked = promisify(execFile)('gh', ['auth', 'token', '--hostname', host], { env, timeout: GH_WITHIN_MS });
  const token = (await asked.catch(() => undefined))?.stdout.trim();
  if (token) yield { token, source: 'gh auth token' };
}

const findLinearTokens = (environment: NodeJS.ProcessEnv) =>
  inVariables(environment, ['LINEAR_API_KEY', 'LINEAR_TOKEN']);

/** What `init` needs to know of a tracker to add its projects. */
export interface SourceKind {
  provider: 'github' | 'linear';
  title: string;
  question: string;
  example: string;
  /** The variable that its token is saved as. */
  variable: string;
  tokenAdvice: string;
  flags(options: InitOptions): { sources: string[] | undefined; token: string | undefined; apiUrl: string | undefined };
  findTokens(environment: NodeJS.ProcessEnv, apiUrl?: string): AsyncIterable<FoundToken> | FoundToken[];
  /** Ids that the project could have, best first, and its filters. Undefined for text that names no source. */
  parse(typed: string): { ids: string[]; filters: object } | undefined;
}

/** `owner/repo`, alone or in a page's or clone's address. */
const REPOSITORY =
  /^(?:[a-z+]+:\/\/[^/]+\/|git@[^:]+:|github\.com\/)?([\w-][\w.-]*)\/([\w.-]+?)(?:\.git)?(?:\/(?:issues|pulls?|tree|blob)\b.*|\/)?$/i;

export const SOURCE_KINDS: SourceKind[] = [
  {
    provider: 'github',
    title: 'GitHub',
    question: 'Which GitHub repository should be watched?',
    example: 'a repository, such as acme/shop',
    variable: 'GITHUB_TOKEN',
    tokenAdvice:
      'Set GITHUB_TOKEN to one that can write Issues and Pull requests and read Contents, Commit statuses and Actions, or run "gh auth login".',
    flags: ({ repo, githubToken, githubApiUrl }) => ({ sources: repo, token: githubToken, apiUrl: githubApiUrl }),
    findTokens: findGithubTokens,
    parse(typed) {
      const [, owner, repo] = REPOSITORY.exec(typed) ?? [];
      if (!owner || !repo) return undefined;
      return {
        ids: [repo.replace(/^\W+/, ''), `${owner}-${repo}`].map((id) => id.toLowerCase()),
        filters: { owner, repo },
      };
    },
  },
  {
    provider: 'linear',
    title: 'Linear',
    question: 'Which Linear team should be watched?',
    example: "a team's key, such as ENG in ENG-12",
    variable: 'LINEAR_API_KEY',
    tokenAdvice: "Set LINEAR_API_KEY to a personal API key from Linear's settings.",
    flags: ({ linearTeam, linearToken, linearApiUrl }) => ({
      sources: linearTeam,
      token: linearToken,
      apiUrl: linearApiUrl,
    }),
    findTokens: findLinearTokens,
    parse(typed) {
      const team = typed.toLowerCase();
      return /^[a-z\d]{1,20}$/.test(team)
        ? { ids: [team, `linear-${team}`], filters: { team: team.toUpperCase() } }
        : undefined;
    },
  },
];
