import { createHash } from 'node:crypto';
import { TrackerError, type Interests, type MissingPermission } from '#sources/port';
import type { GithubApi } from './github-api.js';
import { slugOf, type GithubProject } from './github-project.js';
import type { PermissionArea } from './github-refusals.js';

/** The permissions that polling can do without. GitHub checks a permission before it looks for the commit. */
const OPTIONAL = [
  {
    area: 'contents',
    probe: 'commits?per_page=1',
    permission: 'Contents: read',
    consequence:
      "Cited commits cannot be checked, pull requests cannot be opened, and an agent's push cannot be told from a person's.",
  },
  {
    area: 'statuses',
    probe: 'commits/HEAD/status?per_page=1',
    permission: 'Commit statuses: read',
    consequence: "A pull request's checks cannot be verified, and check_failed misses failed statuses.",
  },
  {
    area: 'checks',
    probe: 'commits/HEAD/check-runs?per_page=1',
    permission: 'Checks: read',
    consequence: 'Verification and check_failed miss the check runs of every App but GitHub Actions.',
  },
  {
    area: 'actions',
    probe: 'actions/runs?per_page=1',
    permission: 'Actions: read',
    consequence: "A pull request's checks cannot be verified, and check_failed misses failed jobs.",
  },
] as const;

/** Finds out what a project's credential may not do. GitHub lists no token's permissions, so each is tried with a read. */
export class GithubPermissions {
  private hasProbed = false;

  constructor(
    private readonly api: GithubApi,
    private readonly project: GithubProject,
  ) {}

  /** Identifies the credential without revealing it. */
  get fingerprint(): string {
    const { token, app } = this.project;
    return createHash('sha256').update(`${token} ${app?.appId}`).digest('hex').slice(0, 16);
  }

  /** Probes every permission once, unless the credential `isKnownGood`. Later calls probe only the refused ones. */
  async probe(isKnownGood = false): Promise<void> {
    const { api } = this;
    const triesAll = !this.hasProbed && !isKnownGood;
    // A poll that these refusals stop makes no other request, so this free read also keeps track of GitHub's clock.
    if (triesAll || (['roles', 'issues', 'pulls'] as const).some((area) => api.refusals.of(area)))
      await this.probeRoles();
    try {
      for (const { area, probe } of OPTIONAL) {
        const isWorthTrying = area !== 'actions' || api.refusals.of('checks');
        if (triesAll ? isWorthTrying : this.lacks(area)) await this.attempt(probe);
      }
      this.hasProbed = true;
    } catch (error) {
      // An outage of Actions, say, must not stop the polling of issues. The next poll tries again.
      if (!(error instanceof TrackerError) || error.kind !== 'transient') throw error;
    }
  }

  /** True when every permission has been probed and none is missing. */
  get isGood(): boolean {
    return this.hasProbed && !this.rolesRefusal() && !OPTIONAL.some(({ area }) => this.lacks(area));
  }

  missing(interests: Interests): MissingPermission[] {
    return OPTIONAL.filter(({ area }) => this.lacks(area)).map(({ area, permission, consequence }) => ({
      permission,
      consequence,
      blocksRoutes: area !== 'contents' && interests.has('check_failed'),
    }));
  }

  /** Returns an error while GitHub refuses to give people's roles, since nobody could then be trusted. */
  rolesRefusal(): TrackerError | undefined {
    const { project } = this;
    const refusal = this.api.refusals.of('roles');
    if (!refusal && (project.token ?? project.app)) return undefined;
    const advice = refusal
      ? `Give the token's owner the Write role on ${slugOf(project)}. ${refusal.message}`
      : 'Give the project a token.';
    return new TrackerError('permanent', `Nobody's role can be read, so no trigger is taken until it can. ${advice}`, {
      status: 403,
    });
  }

  /** No fine-grained token can have Checks. Actions' runs are needed only in place of check runs. */
  private lacks(area: PermissionArea): boolean {
    const { refusals } = this.api;
    if (area === 'checks' && this.project.token?.startsWith('github_pat_')) return false;
    return !!refusals.of(area) && (area !== 'actions' || !!refusals.of('checks'));
  }

  /** Reading the repository costs no quota, and shows at once when the token's owner gets the Write role. */
  private async probeRoles(): Promise<void> {
    const { api, project } = this;
    const couldPush = api.repository?.permissions?.push;
    const canPush = (await api.readRepository()).permissions?.push;
    if (canPush && couldPush === false) api.refusals.forget('roles');
    if (api.refusals.of('roles') ?? (project.token && canPush === false))
      await this.attempt(`collaborators/${project.filters.owner}/permission`);
  }

  /** `GithubApi` remembers a refusal. Any other permanent error, as for an empty repository, means that the read is allowed. */
  private async attempt(path: string): Promise<void> {
    try {
      await this.api.get(`${this.api.repo}/${path}`);
    } catch (error) {
      if (!(error instanceof TrackerError) || error.kind !== 'permanent') throw error;
    }
  }
}
