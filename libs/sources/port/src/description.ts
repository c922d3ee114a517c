// A description is data and pure functions. It loads no package, so that `rules`, a runner and `--help` can all read it.
import type { TriggerType } from '#rules';

export const FIELD_KINDS = ['text', 'multiline', 'number', 'tags', 'choice', 'repository'] as const;

/** One input of the form for a project. */
export interface FormField {
  /** Where its value goes in the project, such as `filters.team`. A `repository` fills `owner` and `repo` under it. */
  path: string;
  kind: (typeof FIELD_KINDS)[number];
  label: string;
  hint?: string;
  /** For a `choice`, this names leaving the field out. */
  placeholder?: string;
  choices?: readonly { value: string; label: string }[];
}

/** Whose actions may start an agent. There is no default, so that no source leaves the guard off by omission. */
export type Trust =
  /** Strangers can act there, so the source's tracker must have `vetting`. `role` is the least that is trusted. */
  | { who: 'roles'; role: string }
  /** `because` says why no stranger can act there. */
  | { who: 'everyone'; because: string };

export const WRITE_KINDS = ['postComment', 'labels', 'state', 'assignee'] as const;
export type WriteKind = (typeof WRITE_KINDS)[number];

export type Filters = Readonly<Record<string, unknown>>;

/** What a typed name or address says of a project. */
export interface TypedSource {
  /** Ids that the project could have, best first. */
  ids: string[];
  filters: Filters;
  apiUrl?: string | undefined;
}

/** How a person says what a project watches. */
export interface Watching {
  /** What one project watches, such as `repository`. */
  noun: string;
  /** The flag of `init` and `projects add`. One without `value` is a switch. */
  flag: { name: string; value?: string; help: string };
  /** Completes "It must be …". */
  example: string;
  /** Reads the flag's value. Undefined for text that names no source. */
  parse(typed: string): TypedSource | undefined;
  /** The flag's value that would give these filters, if there is one. */
  typedAs(filters: Filters): string | undefined;
  /** Such as `acme/shop`, for a list of projects. */
  summaryOf(filters: Filters): string;
  /** The filters that the summary shows. */
  summarised: readonly string[];
  /** For a source that has no code of its own: the filter that names the `owner/repo` that its items are worked in. */
  repositoryFilter?: string;
  /** The form's rows. The token, the API's address, the poll's interval and the webhook's secret are added to them. */
  form: readonly (readonly FormField[])[];
  /** What to check when a poll fails, if it is not the token or the filters. */
  pollAdvice?: string;
}

/** For a source that is reached with a token. */
export interface ApiDescription {
  /** Absent for a self-hosted source, whose projects and tokens must give `apiUrl`. */
  defaultUrl?: string;
  /** What to give as `apiUrl`. */
  urlHint: string;
  /** The server as people know it: its host, with any port and sub-path, such as `git.example.com/code`. */
  serverOf(apiUrl: URL): string;
  /** The variables that `init` looks for a token in, best first. */
  tokenVariables(server: string): string[];
  /** The variable that `init` saves a token as. */
  savedAs: string;
  /** Completes "Set VARIABLE to …". */
  tokenAdvice: string;
  /** Set when a project may sign in with `app` instead of a token. */
  app?: { name: string; form: readonly (readonly FormField[])[] };
}

/** A field by which an agent, or a route's target, gives a part of an account. */
export interface AccountField {
  name: string;
  label: string;
  /** The token that stands for it in a template. */
  placeholder?: string;
}

export interface AccountDescription {
  /**
   * - `login`: a name on one server. It can be assigned, asked for a review and mentioned. Its host is the server.
   * - `member`: an id that is unique everywhere. It can be assigned. Its host is its workspace.
   */
  kind: 'login' | 'member';
  id: AccountField & { placeholder: string };
  host: AccountField;
}

/** For a source that hosts repositories. Its tracker must have `code`. */
export interface CodeDescription {
  /** What stands between the repository and the number in the URL of a pull request, such as `pull`. */
  pullPath: string;
  /** The same for a commit. */
  commitPath: string;
  /** Globs of the files that set up its CI, which an agent must not change. */
  ciFiles: readonly string[];
  /** How `init` tells that a clone's remote is on a self-hosted server of this source. */
  selfHosted: {
    /** The API of a server whose pages are under `site`. */
    apiUrlAt(site: string): string;
    /** A path under that API, which is fetched without a token. */
    probePath: string;
    /** The answer may be a refusal. `body` is empty unless it is JSON. */
    isOwnAnswer(headers: Headers, body: Record<string, unknown>): boolean;
  };
}

/** The program by which agents reach the source. Parallax warns when a prompt asks for it and the sandbox would hinder it. */
export interface ToolDescription {
  program: string;
  /** Its commands that use the network. */
  commands: readonly string[];
  /** The variables that sign it in, the usual one first. */
  tokenVariables: readonly string[];
  /** Matches the paths that hold its login. */
  loginPaths: RegExp;
  hosts: readonly string[];
  /** The command that signs it in, and the arguments that make it print its token. */
  login?: { command: string; tokenArguments(server: string): string[] };
}

/** What a prompt can ask an agent to do on a tracker, as `{{howTo.NAME}}`. */
export type Task =
  | 'readTicket'
  | 'searchTickets'
  | 'readPullRequest'
  | 'openPullRequest'
  | 'submitReview'
  | 'requestReview'
  | 'listLabels';

/** What a source says of itself. The rest of Parallax knows a source only by this and by its adapter. */
export interface SourceDescription {
  /** Its folder's name, and its projects' `provider`. Lower-case letters only. */
  provider: string;
  name: string;
  /** SVG paths, drawn as lines on a square of 24. */
  icon: readonly string[];
  trust: Trust;
  /** The triggers that it raises. */
  triggers: readonly TriggerType[];
  /** What an outcome can write to its items. */
  writes: readonly WriteKind[];
  /** Absent when each project has states of its own. `reserved` is one that no outcome may set. */
  states?: { names: readonly string[]; reserved?: { name: string; because: string } };
  /** Adding a label can take another off. */
  hasExclusiveLabels?: boolean;
  isPolled: boolean;
  takesWebhooks: boolean;
  /** Absent for a source whose one project is built in. */
  watching?: Watching;
  api?: ApiDescription;
  account?: AccountDescription;
  code?: CodeDescription;
  tool?: ToolDescription;
  /** Replaces the general wording of a task in prompts. It may use a prompt's variables. */
  howTo?: Partial<Record<Task, string>>;
  /** Matches, with the flag `g`, the addresses that it turns into mentions. */
  mentionUrls?: RegExp;
}

export const PULL_REQUEST_TRIGGERS = [
  'pr_event',
  'pr_review_requested',
  'pr_review',
  'check_failed',
  'pr_merged',
] as const;

const BEFORE_PATH = /^(?:([a-z+]+):\/\/(?:[^/@]*@)?([^/]+)\/|[^/@]+@[^/:]+:\/?|[\w-]+(?:\.[\w-]+)+\/(?=[^/]+\/[^/]))/i;
const REPOSITORY_PATH =
  /^((?:[\w.~-]+\/)*?)([\w-][\w.-]*)\/([\w.-]+?)(?:\.git)?(?:\/(?:issues|pulls?|tree|blob|src)(?:[/?#].*)?|\/)?$/i;

/** Reads `owner/repo`, alone or in a page's or clone's address. `site` is what precedes it in an http or https address. */
export function parseRepository(typed: string): (TypedSource & { subPath: string; site?: string }) | undefined {
  const [before = '', scheme = '', host] = BEFORE_PATH.exec(typed) ?? [];
  const [, subPath = '', owner, repo] = REPOSITORY_PATH.exec(typed.slice(before.length)) ?? [];
  if (!owner || !repo || (subPath && !before)) return undefined;
  return {
    ids: [repo.replace(/^\W+/, ''), `${owner}-${repo}`].map((id) => id.toLowerCase()),
    filters: { owner, repo },
    subPath,
    site: /^https?$/i.test(scheme) ? `${scheme}://${host}/${subPath}`.slice(0, -1) : undefined,
  };
}

const slugIn = ({ owner, repo }: Filters) => `${String(owner)}/${String(repo)}`;

/** Most of `watching`, for a source whose filters are `repositoryFilters`. */
export const WATCHING_A_REPOSITORY = {
  noun: 'repository',
  example: 'a repository, such as acme/shop',
  typedAs: slugIn,
  summaryOf: slugIn,
  summarised: ['owner', 'repo'],
  form: [
    [{ path: 'filters', kind: 'repository', label: 'Repository', placeholder: 'owner/repo' }],
    [
      { path: 'filters.labels', kind: 'tags', label: 'Only issues with all of these labels', placeholder: 'Any issue' },
      {
        path: 'filters.state',
        kind: 'choice',
        label: 'Only issues that are',
        placeholder: 'As routes decide',
        choices: [
          { value: 'open', label: 'Open' },
          { value: 'closed', label: 'Closed' },
          { value: 'all', label: 'Open or closed' },
        ],
      },
    ],
  ],
} as const satisfies Partial<Watching>;
