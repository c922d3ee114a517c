import { Injectable } from '@nestjs/common';
import { apiUrlOf } from '#descriptions';
import { Vault } from '#platform/access';
import { Database } from '#platform/database';
import { Deployment } from '#platform/http';
import { adapterFor, type ProjectSpec } from '#sources/registry';
import type { Project } from '../project.entity.js';
import { WHOLE_ORGANIZATION, type Integration } from './integration.entity.js';

type Addressed = Pick<Project, 'provider' | 'apiUrl'>;

/** `token` is undefined when it was sealed under another secret key. */
export type SharedToken = Integration & { token: string | undefined };

export const hasIdentity = ({ token, app }: Pick<ProjectSpec, 'token' | 'app'>) => !!(token ?? app);

function addressOf(addressed: Addressed): string | undefined {
  const apiUrl = apiUrlOf(addressed);
  return apiUrl && adapterFor(addressed).credential?.addressOf(apiUrl);
}

/** A token is sent only to the address that it was given for. */
export const reaches = (shared: Addressed, project: Addressed) =>
  shared.provider === project.provider && addressOf(shared) === addressOf(project);

/** Reads the tokens that a whole organization shares. Never cached, so a replaced one is dropped by every replica at once. */
@Injectable()
export class SharedTokens {
  constructor(
    private readonly db: Database,
    private readonly vault: Vault,
    private readonly deployment: Deployment,
  ) {}

  async list(orgId: string): Promise<SharedToken[]> {
    const rows = await this.db.sql<Integration>`
      SELECT * FROM integrations WHERE org_id = ${orgId} AND project_id = ${WHOLE_ORGANIZATION} ORDER BY provider`;
    return rows.map((row) => {
      const token = this.vault.open(row.sealedToken ?? '');
      if (token) this.deployment.secrets.add(token);
      return { ...row, token };
    });
  }

  async find(orgId: string, provider: Project['provider']): Promise<SharedToken | undefined> {
    return (await this.list(orgId)).find((shared) => shared.provider === provider);
  }

  /** The shared token that the project uses when it has no credential of its own. */
  async reaching(project: Addressed & Pick<Project, 'orgId'>): Promise<SharedToken | undefined> {
    return (await this.list(project.orgId)).find((shared) => reaches(shared, project));
  }

  /**
   * Gives a project that names neither address nor credential the address of the organization's token. It is stored
   * with the project, so that no later change of that token can move the project to another host.
   */
  async withDefaultAddress(orgId: string, spec: ProjectSpec, stored: Addressed | undefined): Promise<ProjectSpec> {
    if (spec.apiUrl || hasIdentity(spec)) return spec;
    const shared = await this.find(orgId, spec.provider);
    return shared?.apiUrl && (!stored || reaches(shared, stored)) ? { ...spec, apiUrl: shared.apiUrl } : spec;
  }
}
