import { Simulator } from '../shared/simulator.js';
import { MAINTAINER, type Role } from './accounts.js';
import { type AppCredentials, Apps } from './apps.js';
import {
  APP_PERMISSIONS,
  fineGrained,
  type Grant,
  GUIDE_PERMISSIONS,
  type Permissions,
  type TokenPermissions,
} from './grants.js';
import { RateLimits, type SecondaryLimit } from './rate-limits.js';
import { GithubRepo } from './repo.js';
import { apiRoutes } from './routes/api.js';
import { World } from './world.js';

export interface GithubOptions {
  /** `/api/v3` makes it look like GitHub Enterprise Server. */
  basePath?: string;
  /** Per account, of REST requests and of GraphQL points alike. The default is out of a benchmark's reach; github.com gives 5,000. */
  hourlyQuota?: number;
}

export interface GithubUser {
  login: string;
  token: string;
}

interface NewUser {
  role?: Role;
  /** Of the fine-grained token. By default, those that the getting started guide asks for. */
  permissions?: TokenPermissions;
  /** Makes it a classic token. */
  scopes?: string[];
}

export class GithubSimulator extends Simulator {
  /** The admin who acts when a script names nobody. */
  readonly maintainer: GithubUser;
  private readonly world = new World();
  private readonly apps = new Apps(this.world);
  private readonly limits: RateLimits;
  private readonly points: RateLimits;

  private constructor(
    private readonly basePath: string,
    hourlyQuota: number,
  ) {
    super();
    this.limits = new RateLimits(this.world.clock, hourlyQuota);
    this.points = new RateLimits(this.world.clock, hourlyQuota, 'graphql');
    this.maintainer = this.addUser(MAINTAINER, { role: 'admin' });
  }

  static async start({ basePath = '', hourlyQuota = 1_000_000 }: GithubOptions = {}): Promise<GithubSimulator> {
    const github = new GithubSimulator(basePath, hourlyQuota);
    const { world, apps, limits, points } = github;
    await github.serve(apiRoutes(world, apps, limits, points, basePath));
    world.apiUrl = github.url;
    world.origin = new URL(github.url).origin;
    return github;
  }

  /** The API's base, path included. */
  override get url(): string {
    return super.url + this.basePath;
  }

  /** REST requests that cost quota, over all accounts: every one but a 304, a 401 and a rate-limit refusal. */
  get quotaUsed(): number {
    return this.limits.quotaUsed;
  }

  /** GraphQL points, over all accounts, by GitHub's documented formula. */
  get pointsUsed(): number {
    return this.points.quotaUsed;
  }

  /** Requests that an account sent after it was told to wait, and before the wait was over. */
  get violations(): number {
    return this.limits.violations;
  }

  /** Adding a login again sets its role and issues a further token. */
  addUser(login: string, { role = 'write', permissions = GUIDE_PERMISSIONS, scopes }: NewUser = {}): GithubUser {
    const account = this.world.accounts.named(login);
    account.role = role;
    const grant: Grant = scopes ? { kind: 'classic', scopes } : fineGrained(permissions);
    return { login: account.login, token: this.world.accounts.issueToken(account, grant) };
  }

  /** Edits a fine-grained token, which keeps its value. */
  setTokenPermissions(token: string, permissions: TokenPermissions): void {
    this.world.accounts.regrant(token, fineGrained(permissions));
  }

  /** An installation token that was issued earlier keeps the permissions that it had. */
  setAppPermissions(appId: number, permissions: Permissions): void {
    this.apps.setPermissions(appId, permissions);
  }

  revokeToken(token: string): void {
    this.world.accounts.revoke(token);
  }

  addApp({ slug, permissions = APP_PERMISSIONS }: { slug: string; permissions?: Permissions }): AppCredentials {
    return this.apps.add(slug, permissions);
  }

  addRepo(owner: string, name: string): GithubRepo {
    const repo = new GithubRepo(this.world, owner, name);
    this.world.register(repo);
    return repo;
  }

  /** Moves timestamps, the `Date` header, token expiry and rate-limit waits alike. */
  advanceClock(seconds: number): void {
    this.world.clock.advance(seconds);
  }

  /** Uses up the primary limit of the token's account, or of every account when no token is named. */
  exhaustQuota({ token, resetInSeconds = 60 }: { token?: string; resetInSeconds?: number } = {}): void {
    const account = token === undefined ? undefined : this.world.accounts.holderOf(token);
    if (token !== undefined && !account) throw new Error('That token is unknown, revoked or expired.');
    this.limits.exhaust(account, resetInSeconds);
  }

  /** Refuses the next `times` requests. One sent too soon after those is served, but counts as a violation. */
  secondaryLimit(limit: SecondaryLimit = {}): void {
    this.limits.imposeSecondary(limit);
  }

  override async close(): Promise<void> {
    for (const repo of this.world.reposById.values()) {
      repo.git.close();
      for (const webhook of repo.webhooks) webhook.close();
    }
    await super.close();
  }

  /** A rule that names a repository also meets the requests that reach it by id. */
  protected override plainPath(path: string): string {
    return path.replace(/\/repositories\/(\d+)/, (byId, id) => {
      const repo = this.world.reposById.get(Number(id));
      return repo ? `/repos/${repo.fullName}` : byId;
    });
  }

  protected override currentTime(): number {
    return this.world.clock.milliseconds();
  }
}
