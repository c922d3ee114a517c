import { createAppAuth } from '@octokit/auth-app';
import { Octokit } from '@octokit/core';
import { RequestError } from '@octokit/request-error';
import { LRUCache } from 'lru-cache';
import { VERSION } from '#platform/config';
import { cleanText, messageOf, truncate } from '#rules';
import { ignoreStatus, rateLimited, timedFetch, TrackerError, type Quota, type RateLimitedClient } from '#sources/port';
import type { Schemas } from './github-items.js';
import { GITHUB_API, pathOfRepository, slugOf, type GithubProject } from './github-project.js';
import { areaOf, permissionNamedBy, Refusals, type PermissionArea } from './github-refusals.js';

/** GitHub itself ends a request after this long, so by then a write has either landed or never will. */
export const GITHUB_CUTOFF_MS = 10_000;
const TIMEOUT_MS = 15_000;

type Headers = Record<string, string | number | undefined>;

export interface Answer<Data> {
  status: number;
  data: Data;
  etag: string | undefined;
  /** The next page, moved onto our own origin so that the token never leaves it. */
  next: string | undefined;
  /** GitHub's clock, in whole seconds. */
  clock: Date;
  headers: Headers;
}

export interface Call {
  body?: object;
  etag?: string | undefined;
  signal?: AbortSignal | undefined;
  /** Send the request even if such a read was refused a moment ago. */
  askAgain?: boolean;
  renewToken?: boolean;
  /** Keep the answer, and reuse it for as long as GitHub calls it unchanged. Such a read costs no quota. */
  conditional?: boolean;
  accept?: string;
  /** For an answer that is not JSON. A redirect is returned instead of being followed. */
  expects?: 'nothing' | 'redirect';
}

export const CONDITIONAL: Call = { conditional: true };

/** How many characters of JSON one project's conditional reads may keep. */
const KEPT_CHARACTERS = 16_000_000;

const clockIn = (headers: Headers) => new Date(Date.parse(String(headers.date)) || Date.now());

/** Measured on GitHub's clock, since ours may differ. One more second covers the rounding of both headers. */
export const untilReset = (headers: Headers) =>
  Number(headers['x-ratelimit-reset']) * 1000 - clockIn(headers).getTime() + 1000;

export const isExhausted = (headers: Headers) =>
  String(headers['x-ratelimit-remaining']) === '0' && untilReset(headers) > 0;

/** Sends authenticated requests for one repository, within GitHub's rate limits. */
export class GithubApi {
  quota: Quota | null = null;
  readonly baseUrl: string;
  /** The API path of the repository. */
  readonly repo: string;
  readonly refusals = new Refusals();
  private readonly repoByName: string;
  private repositoryAnswer: Answer<Schemas['full-repository']> | undefined;
  private readonly keptAnswers = new LRUCache<string, Answer<unknown>>({
    maxSize: KEPT_CHARACTERS,
    sizeCalculation: (answer) => JSON.stringify(answer).length,
  });
  private readonly octokit: Octokit;
  private readonly appAuth: ReturnType<typeof createAppAuth> | undefined;
  private installationId: number | undefined;
  private appTokenRefused = false;

  constructor(
    private readonly project: GithubProject,
    private readonly client: RateLimitedClient,
  ) {
    this.baseUrl = project.apiUrl ?? GITHUB_API;
    this.repo = pathOfRepository(project);
    this.repoByName = `/repos/${slugOf(project)}`;
    this.octokit = new Octokit({
      baseUrl: this.baseUrl,
      userAgent: `parallax/${VERSION}`,
      request: { fetch: (url: string, init: RequestInit) => timedFetch(client, url, init, TIMEOUT_MS) },
    });
    this.installationId = project.app?.installationId;
    this.appAuth = project.app
      ? createAppAuth({ appId: project.app.appId, privateKey: project.app.privateKey, request: this.octokit.request })
      : undefined;
  }

  /** A read that the credential was refused for a moment ago fails in the same way, without a request. */
  async get<Data>(path: string, call: Call = {}): Promise<Answer<Data>> {
    if (call.conditional) return this.getIfChanged(path, call);
    const area = this.areaOf(path);
    if (!area) return this.send('GET', path, call);
    const recent = !call.askAgain && this.refusals.recent(area);
    if (recent) throw recent;
    try {
      // An App's token keeps the permissions that it was issued with.
      const answer = await this.send<Data>('GET', path, { ...call, renewToken: !!this.refusals.of(area) });
      this.refusals.forget(area);
      return answer;
    } catch (error) {
      if (error instanceof TrackerError && error.kind === 'permanent') {
        if (isRefusalOf(area, error)) this.refusals.remember(area, error);
        else this.refusals.forget(area);
      }
      throw error;
    }
  }

  /** Reads a path below the repository. Undefined when there is no such thing. */
  async find<Data>(path: string, call: Call): Promise<Data | undefined> {
    const answer = await this.get<Data>(`${this.repo}/${path}`, call).catch(ignoreStatus(404, 422));
    // GitHub also answers 404 when the token has lost the repository.
    if (!answer) await this.readRepository();
    return answer?.data;
  }

  /** Costs no quota while the repository stays as it is. Throws when the credential has lost it. */
  async readRepository(): Promise<Schemas['full-repository']> {
    const known = this.repositoryAnswer;
    const answer = await this.get<Schemas['full-repository']>(this.repo, { etag: known?.etag });
    this.repositoryAnswer = known && answer.status === 304 ? known : answer;
    return this.repositoryAnswer.data;
  }

  /** The repository as it was last read. */
  get repository(): Schemas['full-repository'] | undefined {
    return this.repositoryAnswer?.data;
  }

  async *pages<Entry>(path: string, call: Call = {}): AsyncGenerator<Entry[]> {
    for (let url: string | undefined = path; url;) {
      const page: Answer<Entry[]> = await this.get(url, call);
      yield page.data;
      url = page.next;
    }
  }

  /** Every page's entries. `field` names the list, for an endpoint that wraps it in an object. */
  async all<Entry>(path: string, field?: string, call: Call = {}): Promise<Entry[]> {
    const entries: Entry[] = [];
    for await (const page of this.pages<Entry>(path, call))
      entries.push(...(field ? (Reflect.get(page, field) as Entry[]) : page));
    return entries;
  }

  get graphqlUrl(): string {
    return `${this.baseUrl.replace(/\/api\/v3$/, '/api')}/graphql`;
  }

  /** Returns whatever data there is, and ignores errors. `GithubGraphql` is for answers that must be whole. */
  async graphql<Data>(query: string, variables: object): Promise<Data | undefined> {
    return (await this.send<{ data?: Data }>('POST', this.graphqlUrl, { body: { query, variables } }, false)).data.data;
  }

  send<Data>(method: string, url: string, call: Call, isWrite = method !== 'GET'): Promise<Answer<Data>> {
    const terms = { isWrite, alwaysPaced: this.baseUrl === GITHUB_API, signal: call.signal };
    return this.client.send(terms, (signal) => this.request(method, url, { ...call, signal }, isWrite));
  }

  private async request<Data>(method: string, url: string, call: Call, isWrite: boolean): Promise<Answer<Data>> {
    const hasNewToken = this.appTokenRefused;
    try {
      const token = await this.token(call.renewToken);
      const { status, headers, data } = (await this.octokit.request({
        method,
        url,
        ...(call.body && { data: call.body }),
        headers: {
          accept: call.accept ?? 'application/vnd.github+json',
          'x-github-api-version': '2022-11-28',
          ...(token && { authorization: `Bearer ${token}` }),
          ...(call.etag && { 'if-none-match': call.etag }),
        },
        request: { signal: call.signal, redirect: call.expects === 'redirect' ? 'manual' : 'follow' },
      })) as { status: number; headers: Headers; data: Data };
      // Octokit turns a body that breaks off, or is not JSON, into text.
      if (typeof data === 'string' && status !== 204 && !call.expects)
        throw new Error('its answer was cut short or was not JSON');
      return await this.answer(status, headers, data);
    } catch (error) {
      const response = error instanceof RequestError ? error.response : undefined;
      if (response?.status === 304) return this.answer(304, response.headers, undefined as Data);
      const path = url.replace(this.baseUrl, '').replace(/\?.*/, '');
      // People know a repository by its name, not by its id.
      throw await this.classify(error, `${method} ${path.replace(this.repo, this.repoByName)}`, isWrite, hasNewToken);
    }
  }

  private async getIfChanged<Data>(path: string, call: Call): Promise<Answer<Data>> {
    const kept = this.keptAnswers.get(path) as Answer<Data> | undefined;
    const answer = await this.get<Data>(path, { ...call, conditional: false, etag: kept?.etag });
    if (kept && answer.status === 304) return kept;
    // A full last page stays the same when another is added after it.
    const mayGainPage = Array.isArray(answer.data) && answer.data.length >= 100 && !answer.next;
    this.keptAnswers.set(path, mayGainPage ? undefined : answer);
    return answer;
  }

  private areaOf(url: string): PermissionArea | undefined {
    const path = url.replace(this.baseUrl, '').replace(/\?.*/, '');
    return path.startsWith(`${this.repo}/`) ? areaOf(path.slice(this.repo.length)) : undefined;
  }

  private async token(renew = false): Promise<string | null | undefined> {
    if (!this.appAuth) return this.project.token;
    if (!this.installationId) {
      const { token } = await this.appAuth({ type: 'app' });
      const found = await this.octokit.request(`GET ${this.repoByName}/installation`, {
        headers: { authorization: `Bearer ${token}` },
      });
      this.installationId = (found.data as { id: number }).id;
    }
    const { installationId } = this;
    const refresh = renew || this.appTokenRefused;
    return (await this.appAuth({ type: 'installation', installationId, refresh })).token;
  }

  private async answer<Data>(status: number, headers: Headers, data: Data): Promise<Answer<Data>> {
    this.appTokenRefused = false;
    this.refusals.setClock(clockIn(headers));
    if (headers['x-ratelimit-reset'] !== undefined && headers['x-ratelimit-resource'] !== 'graphql') {
      this.quota = {
        remaining: Number(headers['x-ratelimit-remaining']),
        limit: Number(headers['x-ratelimit-limit']),
        resetsAt: new Date(Date.now() + untilReset(headers)).toISOString(),
      };
      if (isExhausted(headers)) await this.client.park({ waitMs: untilReset(headers), paceAfterwards: false });
    }
    const link = /<([^>]+)>;\s*rel="next"/.exec(String(headers.link))?.[1];
    const next = link ? new URL(link, this.baseUrl) : undefined;
    return {
      status,
      data,
      etag: headers.etag?.toString(),
      next: next && new URL(this.baseUrl).origin + next.pathname + next.search,
      clock: clockIn(headers),
      headers,
    };
  }

  private async classify(
    error: unknown,
    request: string,
    isWrite: boolean,
    hasNewToken: boolean,
  ): Promise<TrackerError> {
    const response = error instanceof RequestError ? error.response : undefined;
    const said = cleanText(truncate(messageOf(error).replace(/ - https?:\S+$/, ''), 300));
    const retryNotBefore = isWrite ? new Date(Date.now() + GITHUB_CUTOFF_MS) : undefined;
    if (!response) {
      const message = `Cannot reach GitHub at ${this.baseUrl} (${request}): ${said}`;
      return new TrackerError('transient', message, { notBefore: retryNotBefore });
    }

    const { status, headers } = response;
    const retryAfterMs = Number(headers['retry-after']) * 1000;
    // A secondary limit's 403 may differ from a missing permission only by its words.
    if (
      status === 429 ||
      (status === 403 && (retryAfterMs >= 0 || isExhausted(headers) || /rate limit|abuse/i.test(said)))
    ) {
      const waitMs = retryAfterMs >= 0 ? retryAfterMs : isExhausted(headers) ? untilReset(headers) : undefined;
      return rateLimited(await this.client.park({ waitMs, paceAfterwards: !isExhausted(headers) }));
    }

    const permission = permissionLacking(status, said, headers);
    const hint = permission ? `. The token lacks the permission "${permission}".` : (HINTS[status] ?? '');
    const message = `GitHub answered ${status} to ${request}: ${hint ? said.replace(/\.$/, '') : said}${hint}`;
    // An App's token can end early, so a refusal is final only for a request that had fetched another.
    const mayRenew = status === 401 && this.appAuth !== undefined && !hasNewToken;
    this.appTokenRefused ||= mayRenew;
    if (status < 500 && status !== 408 && !mayRenew)
      return new TrackerError('permanent', message, { status, permission });
    // A gateway's error says nothing of the server behind it, which may still be at work.
    return new TrackerError('transient', message, {
      status,
      notBefore: [502, 504].includes(status) ? retryNotBefore : undefined,
    });
  }
}

/** The lists of issues and pull requests also get any 403 that concerns the whole repository. That one is not remembered. */
const isRefusalOf = (area: PermissionArea, { status, permission }: TrackerError) =>
  status === 403 && (!!permission || (area !== 'issues' && area !== 'pulls'));

const HINTS: Record<number, string> = {
  401: ". Check the project's token.",
  404: '. Check the owner and repo, and that the token may see them.',
};

/** GitHub sends the permissions header with every answer, so only the message shows that a permission is missing. */
function permissionLacking(status: number, said: string, headers: Headers): string | undefined {
  if (status === 422 && said.includes('not all refs are readable')) return permissionNamedBy('contents=read');
  const accepted = headers['x-accepted-github-permissions'];
  return status === 403 && accepted && /not accessible/i.test(said) ? permissionNamedBy(String(accepted)) : undefined;
}

/** For `.catch()`: older servers lack some endpoints, and a narrow token may not read them. */
export const ifAvailable = ignoreStatus(400, 403, 404, 410, 422);
