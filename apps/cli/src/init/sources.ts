import { findGithubTokens, findLinearTokens, type FoundToken } from '../finders/tokens.js';
import type { InitOptions } from './step.js';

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
