import { Injectable } from '@nestjs/common';
import { Database } from '#platform/database';
import { Credentials } from '../credentials.js';
import { versionOf } from '../project-spec.js';
import type { Project } from '../project.entity.js';
import { Projects } from '../projects.js';
import type { IntegrationDto } from './integration.dto.js';
import { Integration } from './integration.entity.js';
import { fingerprintOf } from './integrations.js';
import { hasIdentity, reaches, SharedTokens } from './shared-tokens.js';

const UNREADABLE =
  'This server cannot decrypt it. Set PARALLAX_SECRET_KEY to the key that stored it, or save it again.';

/** Shows little more than the vendor's own prefix, and never more than a quarter of a short token. */
const prefixOf = (token = '') => token.slice(0, Math.min(8, token.length / 4));

function describe(token: string | undefined, verified: Integration | undefined, users: Project[]) {
  const failing = users.find(({ lastError }) => lastError);
  return {
    tokenPrefix: prefixOf(token),
    accountLogin: verified?.accountLogin ?? null,
    scopes: verified?.scopes ?? [],
    createdAt: verified?.createdAt ?? null,
    updatedAt: verified?.updatedAt ?? null,
    lastVerifiedAt: verified?.updatedAt ?? null,
    lastError: !token ? UNREADABLE : failing ? `${failing.id}: ${failing.lastError}` : null,
    usedBy: users.map(({ id }) => id),
  };
}

/** Every token that an organization has, however it was saved, with the projects that use it. */
@Injectable()
export class IntegrationList {
  constructor(
    private readonly db: Database,
    private readonly projects: Projects,
    private readonly credentials: Credentials,
    private readonly sharedTokens: SharedTokens,
  ) {}

  async of(orgId: string): Promise<IntegrationDto[]> {
    const projects = await this.projects.list(orgId);
    const verified = await this.db.repository(Integration).findBy({ orgId });
    const borrowers = projects.filter((project) => !hasIdentity(this.credentials.open(project) ?? {}));

    const shared = (await this.sharedTokens.list(orgId)).map((row) => {
      const users = borrowers.filter((project) => reaches(row, project));
      const { provider, apiUrl, version } = row;
      return { provider, projectId: null, apiUrl, version, ...describe(row.token, row, users) };
    });
    const own = projects.flatMap((project) => {
      const { id, provider, apiUrl } = project;
      const token = this.credentials.open(project)?.token;
      if (!token) return [];
      const row = verified.find(
        ({ projectId, fingerprint }) => projectId === id && fingerprint === fingerprintOf(token),
      );
      return { provider, projectId: id, apiUrl, version: versionOf(project), ...describe(token, row, [project]) };
    });
    return [...shared, ...own];
  }
}
