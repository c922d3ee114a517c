import { VERSION } from '#platform/config';
import { cleanText, fetchFailureOf, truncate } from '#rules';
import { rateLimited, TrackerError, type RateLimitedClient, type Quota } from '#sources/port';
import { failure, effectiveStatus, type GraphqlError } from './linear-errors.js';
import { endpointOf, isOauthToken, type LinearProject } from './linear-project.js';
import type { Operation, Page, Success } from './linear-shapes.js';

const TIMEOUT_MS = 15_000;

/** How long a write that got no answer is given to land, before it is sent again. */
const SETTLE_MS = 10_000;

/** Each limit, and the remainder below which it may be the one that refused a request. */
const LIMITS = { requests: 1, 'endpoint-requests': 1, complexity: 3000 };

const clockIn = (headers: Headers) => new Date(Date.parse(headers.get('date') ?? '') || Date.now());

const numberIn = (headers: Headers, name: string) => Number(headers.get(name) ?? NaN);

/** Measured on Linear's clock, since ours may differ. */
const untilReset = (headers: Headers, limit: string) =>
  numberIn(headers, `x-ratelimit-${limit}-reset`) - clockIn(headers).getTime();

function waitAskedBy(headers: Headers): number | undefined {
  const retryAfter = numberIn(headers, 'retry-after');
  if (retryAfter >= 0) return retryAfter * 1000;
  const waits = Object.entries(LIMITS)
    .filter(([limit, least]) => numberIn(headers, `x-ratelimit-${limit}-remaining`) < least)
    .map(([limit]) => untilReset(headers, limit))
    .filter((wait) => wait > 0);
  return waits.length ? Math.max(...waits) : undefined;
}

/** Linear refuses an API key that comes with "Bearer". */
export const authorizationFor = (token: string) => (isOauthToken(token) ? `Bearer ${token}` : token);

function parseAnswer<Data>(text: string): { data: Data | undefined; errors: GraphqlError[] } {
  try {
    const { data, errors } = JSON.parse(text) as { data?: Data | null; errors?: (GraphqlError | null)[] };
    return { data: data ?? undefined, errors: (errors ?? []).map((error) => error ?? {}) };
  } catch {
    return { data: undefined, errors: [{ message: 'its answer was not GraphQL' }] };
  }
}

export const nextCursor = (page: Page<unknown> | undefined) =>
  page?.pageInfo.hasNextPage ? page.pageInfo.endCursor : null;

export async function allPages<Node>(readPage: (after: string | null) => Promise<Page<Node>>): Promise<Node[]> {
  const nodes: Node[] = [];
  let after: string | null = null;
  do {
    const page: Page<Node> = await readPage(after);
    nodes.push(...page.nodes);
    after = nextCursor(page);
  } while (after);
  return nodes;
}

/** Sends authenticated requests to one workspace, within Linear's rate limits. */
export class LinearApi {
  quota: Quota | null = null;

  constructor(
    readonly project: LinearProject,
    private readonly client: RateLimitedClient,
  ) {}

  async query<Data, Variables>(
    operation: Operation<Data, Variables>,
    variables: NoInfer<Variables>,
    signal?: AbortSignal,
  ): Promise<Data> {
    return (await this.send(operation, variables, signal)).data;
  }

  async mutate<Result extends Success, Variables>(
    operation: Operation<{ result: Result }, Variables>,
    variables: NoInfer<Variables>,
    signal: AbortSignal,
  ): Promise<Result> {
    const { result } = await this.query(operation, variables, signal);
    // Linear gives no reason. The error is transient because every write of ours is safe to repeat.
    if (!result.success) throw new TrackerError('transient', `Linear did not carry out ${nameOf(operation)}.`);
    return result;
  }

  send<Data, Variables>(
    operation: Operation<Data, Variables>,
    variables: NoInfer<Variables>,
    signal?: AbortSignal,
  ): Promise<{ data: Data; clock: Date }> {
    const isWrite = operation.text.startsWith('mutation');
    const terms = { isWrite, alwaysPaced: false, signal };
    return this.client.send(terms, (given) => this.request(operation, variables, isWrite, given));
  }

  /** Partial data is never used: a field that failed would look like one that was emptied. */
  private async request<Data, Variables>(
    operation: Operation<Data, Variables>,
    variables: Variables,
    isWrite: boolean,
    signal: AbortSignal | undefined,
  ): Promise<{ data: Data; clock: Date }> {
    const retryNotBefore = () => (isWrite ? new Date(Date.now() + SETTLE_MS) : undefined);
    const body = JSON.stringify({ query: operation.text, operationName: nameOf(operation), variables });
    const { status, headers, text } = await this.post(body, signal).catch((error: unknown) => {
      const said = cleanText(truncate(fetchFailureOf(error), 300));
      const message = `Cannot reach Linear at ${endpointOf(this.project)} (${nameOf(operation)}): ${said}`;
      throw new TrackerError('transient', message, { notBefore: retryNotBefore() });
    });
    this.noteQuota(headers);

    const { data, errors } = parseAnswer<Data>(text);
    if (status === 200 && data && !errors.length) return { data, clock: clockIn(headers) };
    if (effectiveStatus(status, errors) === 429) {
      throw rateLimited(await this.client.park({ waitMs: waitAskedBy(headers), paceAfterwards: false }));
    }
    const isOauth = isOauthToken(this.project.token);
    throw failure(nameOf(operation), { httpStatus: status, errors, retryNotBefore: retryNotBefore(), isOauth });
  }

  private async post(body: string, signal: AbortSignal | undefined) {
    const { token } = this.project;
    // `AbortSignal.any` is avoided, because Node 20 may garbage-collect its timeout signal before it fires.
    const controller = new AbortController();
    const timer = setTimeout(() => controller.abort(new Error(`no answer in ${TIMEOUT_MS / 1000} s`)), TIMEOUT_MS);
    const abort = () => controller.abort();
    signal?.addEventListener('abort', abort);
    try {
      signal?.throwIfAborted();
      const response = await this.client.fetch(endpointOf(this.project), {
        method: 'POST',
        headers: {
          'content-type': 'application/json',
          'user-agent': `parallax/${VERSION}`,
          ...(token && { authorization: authorizationFor(token) }),
        },
        body,
        redirect: 'manual',
        signal: controller.signal,
      });
      return { status: response.status, headers: response.headers, text: await response.text() };
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
    }
  }

  private noteQuota(headers: Headers): void {
    const remaining = numberIn(headers, 'x-ratelimit-requests-remaining');
    const limit = numberIn(headers, 'x-ratelimit-requests-limit');
    const resetsAt = new Date(Date.now() + untilReset(headers, 'requests'));
    if (remaining >= 0 && limit >= 0 && resetsAt.getTime()) {
      this.quota = { remaining, limit, resetsAt: resetsAt.toISOString() };
    }
  }
}

function nameOf({ text }: { text: string }): string {
  return /^\w+ (\w+)/.exec(text)?.[1] ?? '';
}
