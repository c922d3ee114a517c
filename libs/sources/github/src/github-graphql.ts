import { cleanText, truncate } from '#rules';
import { rateLimited, TrackerError } from '#sources/port';
import { GITHUB_CUTOFF_MS, isExhausted, untilReset, type Answer, type GithubApi } from './github-api.js';
import { permissionNamedBy } from './github-refusals.js';
import type { Actor, Operation, Page } from './github-shapes.js';

interface GraphqlError {
  type?: string;
  message?: string;
  path?: (string | number)[];
  extensions?: { code?: string };
}

export interface GraphqlAnswer<Data> {
  data: Data;
  clock: Date;
  /** The aliases of the pull requests whose `statusCheckRollup` the credential was refused. */
  withoutRollup: Set<unknown>;
}

const STATUSES: Record<string, number> = {
  NOT_FOUND: 404,
  FORBIDDEN: 403,
  INSUFFICIENT_SCOPES: 403,
  UNPROCESSABLE: 422,
};

/** GraphQL names an App without its `[bot]`, and so exactly like the person of that name. */
export const loginOf = (actor: Actor) => actor.login + (actor.__typename === 'Bot' ? '[bot]' : '');

const isRollupRefusal = ({ type, path }: GraphqlError) => type === 'FORBIDDEN' && !!path?.includes('statusCheckRollup');

/** A pull request or a thread that does not exist reads as null. A repository that is not found is a failure. */
const isAbsence = ({ type, path = [] }: GraphqlError) =>
  type === 'NOT_FOUND' && path.length === (path[0] === 'repository' ? 2 : 1);

/** Sends GraphQL operations about one repository. GitHub reports their failures inside a 200. */
export class GithubGraphql {
  /** Points have a quota of their own, so running out of them does not stop the credential's REST requests. */
  private limit: { until: Date; endsAt: number } | undefined;

  constructor(private readonly api: GithubApi) {}

  /** Any other field that failed throws, since it would look like one that is empty. */
  async query<Data, Variables extends { repository: string }>(
    operation: Operation<Data, Variables>,
    variables: NoInfer<Omit<Variables, 'repository'>>,
    signal?: AbortSignal,
  ): Promise<GraphqlAnswer<Data>> {
    const { node_id: repository } = this.api.repository ?? (await this.api.readRepository());
    return this.send(operation, { ...variables, repository }, false, signal);
  }

  async mutate<Data, Variables extends object>(
    operation: Operation<Data, Variables>,
    variables: NoInfer<Variables>,
    signal?: AbortSignal,
  ): Promise<Data> {
    return (await this.send(operation, variables, true, signal)).data;
  }

  private async send<Data, Variables>(
    { text: query, permissions = 'contents=read,pull_requests=read' }: Operation<Data, Variables>,
    variables: object,
    isWrite: boolean,
    signal: AbortSignal | undefined,
  ): Promise<GraphqlAnswer<Data>> {
    if (this.limit && performance.now() < this.limit.endsAt) throw rateLimited(this.limit.until);
    const { api } = this;
    const call = { body: { query, variables }, signal };
    const answer = await api.send<{ data?: Data; errors?: GraphqlError[] }>('POST', api.graphqlUrl, call, isWrite);
    const { data, errors = [] } = answer.data;
    const failure = errors.find((error) => isWrite || !(isRollupRefusal(error) || isAbsence(error)));
    if (data && !failure) {
      const withoutRollup = new Set(errors.filter(isRollupRefusal).map(({ path }) => path?.[1]));
      return { data, clock: answer.clock, withoutRollup };
    }

    const { type = '', message = 'it gave no data', extensions } = failure ?? {};
    if (type.startsWith('RATE_LIMIT')) throw this.holdBack(answer);
    const said = `GitHub failed ${/^\w+ (\w+)/.exec(query)?.[1]}: ${cleanText(truncate(message, 300))}`;
    if (type === 'FORBIDDEN' && /not accessible/i.test(message)) {
      const permission = permissionNamedBy(permissions);
      throw new TrackerError('permanent', `${said}. The token needs "${permission}".`, { status: 403, permission });
    }
    // A code without a type is for a query that an older server does not understand.
    const status = STATUSES[type] ?? (extensions?.code ? 400 : undefined);
    if (status) throw new TrackerError('permanent', said, { status });
    const notBefore = isWrite ? new Date(Date.now() + GITHUB_CUTOFF_MS) : undefined;
    throw new TrackerError('transient', said, { status: 502, notBefore });
  }

  private holdBack({ headers }: Answer<unknown>): TrackerError {
    const waitMs = Number(headers['retry-after']) * 1000 || (isExhausted(headers) ? untilReset(headers) : 60_000);
    this.limit = { until: new Date(Date.now() + waitMs), endsAt: performance.now() + waitMs };
    return rateLimited(this.limit.until);
  }
}

/** The nodes of `first` and of every page after it. */
export async function allNodes<Node>(
  first: Page<Node> | undefined,
  readPage: (after: string | null) => Promise<Page<Node> | undefined>,
): Promise<Node[]> {
  const nodes: Node[] = [];
  for (let page = first; page; page = page.pageInfo.hasNextPage ? await readPage(page.pageInfo.endCursor) : undefined)
    nodes.push(...page.nodes);
  return nodes;
}
