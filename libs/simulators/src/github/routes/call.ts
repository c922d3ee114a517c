import { createHash } from 'node:crypto';
import { Router, type Request, type RequestHandler, type Response } from 'express';
import type { z } from 'zod';
import { parsedBody } from '../../shared/request-body.js';
import { type Account, atLeast, type Role } from '../accounts.js';
import { ApiError, notFound } from '../api-error.js';
import { allows, type Grant } from '../grants.js';
import { htmlOf } from '../html.js';
import type { GithubItem } from '../item.js';
import { GithubPull } from '../pull.js';
import type { RateLimits } from '../rate-limits.js';
import type { GithubRepo } from '../repo.js';
import type { World } from '../world.js';

export interface Reply {
  status?: number;
  body?: unknown;
  headers?: Record<string, string>;
}

/** What the middleware learns about a request on its way to a route. */
export interface Scope {
  world: World;
  /** Set once the request has been admitted. */
  account?: Account;
  /** Set when the request is charged to the REST quota. */
  limits?: RateLimits;
  repo?: GithubRepo;
}

export function scopeOf(response: Response): Scope {
  return response.locals as Scope;
}

export function tokenOf(request: Request): string {
  return /^(?:bearer|token) (.+)$/i.exec(request.get('authorization') ?? '')?.[1] ?? '';
}

/** One request, as a route sees it. Each accessor throws the error that GitHub would answer with. */
export class Call {
  constructor(
    readonly request: Request,
    private readonly scope: Scope,
  ) {}

  get world(): World {
    return this.scope.world;
  }

  get url(): URL {
    return new URL(this.request.originalUrl, this.world.origin);
  }

  get account(): Account {
    if (!this.scope.account) throw new ApiError(401, 'Requires authentication');
    return this.scope.account;
  }

  get grant(): Grant {
    const grant = this.world.accounts.grantOf(tokenOf(this.request));
    if (!grant) throw new ApiError(401, 'Requires authentication');
    return grant;
  }

  get by(): string {
    return this.account.login;
  }

  get repo(): GithubRepo {
    if (!this.scope.repo) throw notFound();
    return this.scope.repo;
  }

  get item(): GithubItem {
    const item = this.repo.items[Number(this.param('number')) - 1];
    if (!item) throw notFound();
    if (item.transferredTo) throw this.redirectTo(item.transferredTo);
    if (item.deleted) throw new ApiError(410, 'This issue was deleted');
    return item;
  }

  get pull(): GithubPull {
    const { item } = this;
    if (!(item instanceof GithubPull)) throw notFound();
    return item;
  }

  /** A wildcard, such as a branch's name, arrives in segments. */
  param(name: string): string {
    return [this.request.params[name]].flat().join('/');
  }

  /** Adds `body_html` to a view, if the request asks for it. */
  withHtml(view: object, markdown: string | null): object {
    const isWanted = /\.(full|html)\+json/.test(this.request.get('accept') ?? '');
    return isWanted ? { ...view, body_html: htmlOf(this.world, markdown) } : view;
  }

  query<Schema extends z.ZodType>(schema: Schema): z.output<Schema> {
    return validate(schema, this.request.query);
  }

  body<Schema extends z.ZodType>(schema: Schema): z.output<Schema> {
    const body = parsedBody(this.request) ?? {};
    if (typeof body === 'string') throw new ApiError(400, 'Problems parsing JSON');
    return validate(schema, body);
  }

  can(role: Role): boolean {
    return atLeast(this.repo.roleOf(this.by), role);
  }

  require(role: Role): void {
    if (!this.can(role)) throw this.notAccessible();
  }

  sees(repo: GithubRepo): boolean {
    if (repo.isDeleted) return false;
    return !repo.isPrivate || (repo.roleOf(this.by) !== 'none' && allows(this.grant, 'metadata', 'read', true));
  }

  notAccessible(): ApiError {
    return new ApiError(
      403,
      `Resource not accessible by ${this.account.type === 'Bot' ? 'integration' : 'personal access token'}`,
    );
  }

  /** An issue that was transferred to a repository that the caller cannot see is 404. */
  private redirectTo({ repo, number }: GithubItem): ApiError {
    if (!this.sees(repo)) return notFound();
    const rest = this.request.originalUrl.replace(/^.*?\/issues\/\d+/, '');
    const location = `${this.world.apiUrl}/repositories/${repo.id}/issues/${number}${rest}`;
    return new ApiError(301, 'Moved Permanently', { headers: { location } });
  }
}

export function route(answer: (call: Call) => Reply): RequestHandler {
  return (request, response) => send(request, response, answer(new Call(request, scopeOf(response))));
}

type Method = 'get' | 'post' | 'put' | 'patch' | 'delete';

/** Handlers by method and path. They are tried in the order of their keys. */
export type Routes = Record<`${Method} /${string}`, (call: Call) => Reply>;

export function routerOf(routes: Routes): Router {
  const router = Router();
  for (const [endpoint, answer] of Object.entries(routes)) {
    const [method, path] = endpoint.split(' ') as [Method, string];
    router[method](path, route(answer));
  }
  return router;
}

/** Every answer leaves through here, so that all but a 304 cost quota. */
export function send(request: Request, response: Response, { status = 200, body, headers = {} }: Reply): void {
  const json = body === undefined ? '' : JSON.stringify(body);
  const etag = request.method === 'GET' && status === 200 ? etagOf(request, json, headers.link) : undefined;
  const unchanged = etag !== undefined && request.get('if-none-match') === etag;

  const { account, limits } = scopeOf(response);
  if (account && limits) {
    if (!unchanged) limits.charge(account);
    response.set(limits.headers(account));
  }
  if (etag) response.set('etag', etag);
  if (unchanged) response.status(304).end();
  else response.status(status).set(headers).type('json').end(json);
}

function etagOf(request: Request, json: string, link = ''): string {
  return `W/"${createHash('sha256')
    .update(`${tokenOf(request)} ${request.originalUrl} ${link} `)
    .update(json)
    .digest('hex')}"`;
}

function validate<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  const problems = result.error.issues.map(({ path, message }) => `For '${path.join('/')}': ${message}`);
  throw new ApiError(422, `Invalid request.\n\n${problems.join('\n')}`);
}
