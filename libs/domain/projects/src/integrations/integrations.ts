import { createHash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { apiUrlOf, descriptionOf, type TokenProvider } from '#descriptions';
import { Vault } from '#platform/access';
import { Database } from '#platform/database';
import { AuditTrail } from '#platform/events';
import { conflict, Deployment, invalid } from '#platform/http';
import type { TokenOwner } from '#sources/port';
import type { TrackerToken } from '#sources/registry';
import { Credentials } from '../credentials.js';
import { specOf, versionOf } from '../project-spec.js';
import type { Project } from '../project.entity.js';
import { Projects, type Writer } from '../projects.js';
import { assertOwner, assertVersion, firstVersion, noteDeleted } from '../write-guards.js';
import { Integration, WHOLE_ORGANIZATION } from './integration.entity.js';
import { hasIdentity, reaches, SharedTokens, type SharedToken } from './shared-tokens.js';
import { TrackerLookups } from './tracker-lookups.js';

export const fingerprintOf = (token: string) => createHash('sha256').update(token).digest('hex');

const audited = (shared: SharedToken | undefined) =>
  shared && { token: shared.fingerprint, apiUrl: shared.apiUrl ?? undefined, accountLogin: shared.accountLogin };

/** Saves and removes trackers' tokens. None is stored until its tracker has accepted it. */
@Injectable()
export class Integrations {
  constructor(
    private readonly db: Database,
    private readonly vault: Vault,
    private readonly audit: AuditTrail,
    private readonly projects: Projects,
    private readonly credentials: Credentials,
    private readonly sharedTokens: SharedTokens,
    private readonly lookups: TrackerLookups,
    private readonly deployment: Deployment,
  ) {}

  /** A token without `apiUrl` keeps the address of the token that it replaces, so it is never sent to the public API by mistake. */
  async saveShared(writer: Writer, given: TrackerToken, version?: number): Promise<TokenOwner> {
    const { orgId } = writer;
    const apiUrl = given.apiUrl ?? (await this.sharedTokens.find(orgId, given.provider))?.apiUrl ?? undefined;
    if (!apiUrlOf({ ...given, apiUrl }))
      throw invalid([{ path: ['apiUrl'], message: `is required: ${descriptionOf(given.provider).api?.urlHint}` }]);
    if (apiUrl) this.deployment.egress.assertAllowed('api', apiUrl, ['apiUrl']);
    const token = { ...given, apiUrl };
    const account = await this.lookups.account(orgId, token);
    await this.changeShared(writer, token.provider, (before) => {
      assertVersion('token', before && { id: before.provider, version: before.version }, version);
      return this.store(orgId, WHOLE_ORGANIZATION, token, account);
    });
    return account;
  }

  removeShared(writer: Writer, provider: TokenProvider): Promise<void> {
    return this.changeShared(writer, provider, async (before) => {
      if (before) await noteDeleted(this.db, writer.orgId, 'token', [{ id: provider, version: before.version }]);
      await this.forget(writer.orgId, provider, WHOLE_ORGANIZATION);
    });
  }

  async saveForProject(writer: Writer, projectId: string, given: TrackerToken, version?: number): Promise<TokenOwner> {
    const { orgId } = writer;
    const project = await this.projects.get(orgId, projectId);
    assertOwner('project', project, writer.owner);
    if (project.provider !== given.provider) {
      throw invalid([
        { path: ['projectId'], message: `is a ${project.provider} project, not a ${given.provider} one` },
      ]);
    }
    if (given.apiUrl && !reaches({ ...given, apiUrl: given.apiUrl }, project)) {
      throw invalid([{ path: ['apiUrl'], message: "is not the project's. Save the project to change its address" }]);
    }
    const token = { ...given, apiUrl: project.apiUrl ?? undefined };
    const account = await this.lookups.account(orgId, token);
    await this.db.transaction(async () => {
      const current = await this.projects.lock(project.uid);
      if (current.removedAt || !reaches(project, current)) {
        throw conflict('project_changed', 'The project was moved or removed while the token was being checked.');
      }
      const hasToken = !!this.credentials.open(current)?.token;
      assertVersion('token', hasToken ? { id: projectId, version: versionOf(current) } : undefined, version);
      await this.projects.save(writer, specOf(current, { token: token.token }));
      await this.store(orgId, projectId, token, account);
    });
    return account;
  }

  /** A project that signs in as an App has no token to remove, and keeps its App. */
  removeFromProject(writer: Writer, provider: TokenProvider, projectId: string): Promise<void> {
    return this.db.transaction(async () => {
      const found = await this.projects.find(writer.orgId, projectId);
      const project = found && (await this.projects.lock(found.uid));
      if (!project || project.removedAt || project.provider !== provider || this.credentials.open(project)?.app) return;
      await this.projects.save(writer, specOf(project, { token: null }));
      await this.forget(writer.orgId, provider, projectId);
    });
  }

  private changeShared(
    writer: Writer,
    provider: TokenProvider,
    change: (before: SharedToken | undefined) => Promise<void>,
  ): Promise<void> {
    const { orgId, actor } = writer;
    return this.db.transaction(async () => {
      await this.db.sql`SELECT pg_advisory_xact_lock(hashtext('integrations'), hashtext(${orgId}))`;
      const before = await this.sharedTokens.find(orgId, provider);
      await change(before);
      const after = await this.sharedTokens.find(orgId, provider);
      await this.credentials.forgetMasks();
      await this.audit.record(writer, [
        { kind: 'token', id: provider, before: audited(before), after: audited(after), secrets: ['token'] },
      ]);
      // The projects that use the token are polled at once, which clears or shows their error.
      const isTouched = (project: Project) =>
        [before, after].some((shared) => shared && reaches(shared, project)) &&
        !hasIdentity(this.credentials.open(project) ?? {});
      for (const project of (await this.projects.list(orgId)).filter(isTouched)) {
        await this.projects.changed.emit({ project, filtersChanged: false, actor });
      }
    });
  }

  private async store(orgId: string, projectId: string, given: TrackerToken, account: TokenOwner): Promise<void> {
    const { provider, token, apiUrl } = given;
    const sealed = projectId === WHOLE_ORGANIZATION ? this.vault.seal(token) : null;
    await this.db.sql`
      INSERT INTO integrations AS i (org_id, provider, project_id, api_url, sealed_token, fingerprint, account_login, scopes, version)
      VALUES (${orgId}, ${provider}, ${projectId}, ${apiUrl}, ${sealed}, ${fingerprintOf(token)}, ${account.login}, ${account.scopes},
        ${firstVersion(orgId, 'token', provider)})
      ON CONFLICT (org_id, provider, project_id) DO UPDATE SET
        api_url = excluded.api_url, sealed_token = excluded.sealed_token, fingerprint = excluded.fingerprint,
        account_login = excluded.account_login, scopes = excluded.scopes, updated_at = now(), version = i.version + 1`;
  }

  private async forget(orgId: string, provider: TokenProvider, projectId: string): Promise<void> {
    await this.db.repository(Integration).delete({ orgId, provider, projectId });
  }
}
