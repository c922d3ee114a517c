import { API_PATH } from '#descriptions/gitea';
import { VERSION } from '#platform/config';
import { cleanText, clipToLine, fetchFailureOf } from '#rules';
import {
  ignoreStatus,
  isSameName,
  ItemGone,
  rateLimited,
  slugOf,
  timedFetch,
  TrackerError,
  type RateLimitedClient,
} from '#sources/port';
import type { GiteaProject } from './gitea-project.js';
import type { Repository } from './gitea-shapes.js';

/** A merge runs git within its request, so this is longer than a plain request needs. */
const TIMEOUT_MS = 30_000;

/** Gitea gives up a request whose caller has gone, so this long afterwards a write has either landed or never will. */
const WRITE_SETTLES_MS = 10_000;

const LARGEST_PAGE = 50;

export interface Answer<Data> {
  data: Data;
  /** The length of the whole list, where Gitea gives it. */
  total: number | undefined;
  /** Gitea's clock, in whole seconds. */
  clock: Date;
}

export interface Page<Entry> extends Answer<Entry[]> {
  hasMore: boolean;
}

export interface Call {
  body?: object;
  signal?: AbortSignal | undefined;
}

const HINTS: Record<number, string> = {
  401: " Check the project's token.",
  404: ' Check the apiUrl, owner and repo, and that the token may see them.',
};

/** For `.catch()`: the token may not read this, or the server lacks it. */
export const ifAvailable = ignoreStatus(403, 404, 405);

/** Sends authenticated requests for one repository. Paths are below the API's address. */
export class GiteaApi {
  /** The address of the server's pages. */
  readonly site: string;
  private located: Repository | undefined;
  private pageSize: number | undefined;

  constructor(
    readonly project: GiteaProject,
    readonly client: RateLimitedClient,
  ) {
    this.site = project.apiUrl.slice(0, -API_PATH.length);
  }

  /** The path of the repository, by the name that it was last seen to have. */
  get repo(): string {
    return `/repos/${this.located?.full_name ?? slugOf(this.project)}`;
  }

  get id(): string | undefined {
    return this.project.source?.id ?? this.located?.id.toString();
  }

  get authorization(): string | undefined {
    return this.project.token ? `token ${this.project.token}` : undefined;
  }

  /**
   * Reads the repository by its id, and throws if the token has lost it. Gitea serves all else only by name, and another
   * repository may take that name. So this comes before each write, and each read whose answer names no repository.
   */
  async locate(signal?: AbortSignal): Promise<Repository & { clock: Date }> {
    const path = this.id && this.project.token ? `/repositories/${this.id}` : this.repo;
    const { data, clock } = await this.send<Repository>('GET', path, { signal });
    this.located = data;
    return { ...data, clock };
  }

  /** Locates the repository beside a read, so that the read takes no longer. It is read again if the name was out of date. */
  async whileLocating<Result>(read: () => Promise<Result>): Promise<Result> {
    const asked = this.repo;
    const reading = read();
    await Promise.all([this.locate(), reading.catch(() => undefined)]);
    return isSameName(this.repo, asked) ? reading : read();
  }

  async get<Data>(path: string, signal?: AbortSignal): Promise<Data> {
    return (await this.send<Data>('GET', path, { signal })).data;
  }

  /** Reads a path below the repository, which must have been located. Undefined when there is no such thing. */
  async find<Data>(path: string, signal?: AbortSignal): Promise<Data | undefined> {
    const found = await this.get<Data>(`${this.repo}/${path}`, signal).catch(ignoreStatus(404));
    // Gitea also answers 404 when the token has lost the repository.
    if (found === undefined) await this.locate(signal);
    return found;
  }

  /** Writes to a path below the repository, which must have been located. */
  async write<Data>(method: string, path: string, body?: object, signal?: AbortSignal): Promise<Data> {
    return (await this.send<Data>(method, `${this.repo}/${path}`, { body, signal })).data;
  }

  /** Pages count from 1. `field` names the list, for an endpoint that wraps it in an object. */
  async page<Entry>(path: string, page: number, field?: string): Promise<Page<Entry>> {
    // A larger limit is silently lowered to the server's own, and a short page would then look like the last.
    this.pageSize ??= (await this.get<{ max_response_items: number }>('/settings/api')).max_response_items;
    const limit = Math.min(this.pageSize || LARGEST_PAGE, LARGEST_PAGE);
    const answer = await this.send<object | null>(
      'GET',
      `${path}${path.includes('?') ? '&' : '?'}limit=${limit}&page=${page}`,
    );
    const data = ((field ? Reflect.get(answer.data ?? {}, field) : answer.data) ?? []) as Entry[];
    // Some lists leave entries out of a page, and some count only the page, so either sign is enough.
    const hasMore = page * limit < (answer.total ?? 0) || (data.length === limit && page * limit !== answer.total);
    return { ...answer, data, hasMore };
  }

  async all<Entry>(path: string, { field, most = Infinity }: { field?: string; most?: number } = {}): Promise<Entry[]> {
    const entries: Entry[] = [];
    for (let page = 1; ; page++) {
      const { data, hasMore } = await this.page<Entry>(path, page, field);
      entries.push(...data);
      if (!hasMore || entries.length >= most) return entries;
    }
  }

  /** Gitea answers 500 about the comments and the timeline of an item that does not exist. This throws `ItemGone` instead. */
  async onItem<Result>(number: number, request: Promise<Result>): Promise<Result> {
    try {
      return await request;
    } catch (error) {
      ignoreStatus(404, 500)(error);
      if (await this.find(`issues/${number}`)) throw error;
      throw new ItemGone(`There is no issue or pull request ${number}.`);
    }
  }

  /** A 404 may come from another repository that has just taken the name. The call is then sent again under the new one. */
  async send<Data>(method: string, path: string, call: Call = {}): Promise<Answer<Data>> {
    const asked = this.repo;
    try {
      return await this.sendOnce(method, path, call);
    } catch (error) {
      if (!(error instanceof TrackerError && error.status === 404 && path.startsWith(`${asked}/`))) throw error;
      await this.locate(call.signal);
      if (isSameName(this.repo, asked)) throw error;
      return this.sendOnce(method, this.repo + path.slice(asked.length), call);
    }
  }

  private sendOnce<Data>(method: string, path: string, { body, signal }: Call): Promise<Answer<Data>> {
    const terms = { isWrite: method !== 'GET', alwaysPaced: false, signal };
    return this.client.send(terms, (given) => this.request(method, path, { body, signal: given }));
  }

  private async request<Data>(method: string, path: string, { body, signal }: Call): Promise<Answer<Data>> {
    const { project, authorization } = this;
    const isWrite = method !== 'GET';
    const request = `${method} ${path.replace(/\?.*/, '').replace(`/repositories/${this.id}`, this.repo)}`;
    const notBefore = () => (isWrite ? new Date(Date.now() + WRITE_SETTLES_MS) : undefined);
    const init: RequestInit = {
      method,
      signal,
      body: body && JSON.stringify(body),
      headers: {
        accept: 'application/json',
        'user-agent': `parallax/${VERSION}`,
        ...(body && { 'content-type': 'application/json' }),
        ...(authorization && { authorization }),
      },
      // A write that followed a redirect would become a read, and look as if it had succeeded.
      redirect: isWrite ? 'manual' : 'follow',
    };
    let response: Response, text: string;
    try {
      response = await timedFetch(this.client, project.apiUrl + path, init, TIMEOUT_MS);
      text = await response.text();
    } catch (error) {
      const message = `Cannot reach Gitea at ${project.apiUrl} (${request}): ${inShort(fetchFailureOf(error))}`;
      throw new TrackerError('transient', message, { notBefore: notBefore() });
    }

    const { ok, status, headers } = response;
    const data = text ? parsed(text) : null;
    if (ok && data !== undefined) {
      const total = headers.has('x-total-count') ? Number(headers.get('x-total-count')) : undefined;
      return { data: data as Data, total, clock: new Date(Date.parse(headers.get('date') ?? '') || Date.now()) };
    }
    if (status === 429) {
      // Gitea has no rate limit, but a proxy before it may.
      const waitMs = Number(headers.get('retry-after')) * 1000 || undefined;
      throw rateLimited(await this.client.park({ waitMs, paceAfterwards: true }));
    }
    const message = (data as { message?: unknown } | null | undefined)?.message;
    const said = ok
      ? 'its answer was not JSON'
      : (typeof message === 'string' && inShort(message)) || 'it gave no reason';
    const scope = status === 403 ? /required=\[(.+?)\]/.exec(said)?.[1] : undefined;
    const why = scope ? `the token lacks the scope "${scope}".` : `${said.replace(/\.$/, '')}.${HINTS[status] ?? ''}`;
    const isPermanent = status >= 400 && status < 500 && status !== 408;
    throw new TrackerError(isPermanent ? 'permanent' : 'transient', `Gitea answered ${status} to ${request}: ${why}`, {
      status,
      permission: scope,
      // A gateway's error says nothing of the server behind it, which may still be at work.
      notBefore: ok || status > 500 ? notBefore() : undefined,
    });
  }
}

const inShort = (text: string) => cleanText(clipToLine(text, 300));

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** For `.catch()`: an item that is gone gives undefined. */
export function unlessGone(error: unknown): undefined {
  if (error instanceof ItemGone) return undefined;
  throw error;
}
