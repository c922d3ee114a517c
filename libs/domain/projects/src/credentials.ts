import { Injectable } from '@nestjs/common';
import { Vault } from '#platform/access';
import { secretsIn } from '#platform/config';
import { Database, SharedCaches, type SharedCache } from '#platform/database';
import { Deployment } from '#platform/http';
import { maskSecrets } from '#rules';
import type { ProjectSpec } from '#sources/registry';
import { SharedTokens } from './integrations/shared-tokens.js';
import type { Project } from './project.entity.js';

export const SECRET_FIELDS = ['token', 'webhookSecret', 'app'] as const;
export type Secrets = Pick<ProjectSpec, (typeof SECRET_FIELDS)[number]>;

type CredentialHolder = Pick<Project, 'uid' | 'sealedCredentials' | 'managedBy'>;

function valuesOf({ token, webhookSecret, app }: Secrets = {}): string[] {
  return [token, webhookSecret, ...Object.values(app ?? {})].filter((value) => typeof value === 'string');
}

/** A port to the secrets that a higher lib keeps. */
export abstract class OtherSecrets {
  abstract secretsIn(orgId: string): Promise<string[]>;
}

/** Projects' secrets: sealed at rest, and masked wherever an agent might repeat them. */
@Injectable()
export class Credentials {
  /** The secrets in this server's config file. They are used when a replica with another secret key stored the project last. */
  private readonly fromConfig = new Map<string, Secrets>();
  private readonly byOrganization: SharedCache<Iterable<string>[]>;

  constructor(
    private readonly db: Database,
    private readonly vault: Vault,
    private readonly deployment: Deployment,
    private readonly sharedTokens: SharedTokens,
    private readonly otherSecrets: OtherSecrets,
    caches: SharedCaches,
  ) {
    this.byOrganization = caches.create('masks');
  }

  /** Returns undefined when the secrets were sealed under another secret key. */
  open({ uid, sealedCredentials, managedBy }: CredentialHolder): Secrets | undefined {
    const text = sealedCredentials ? this.vault.open(sealedCredentials) : '{}';
    const secrets = text
      ? (JSON.parse(text) as Secrets)
      : managedBy === 'config'
        ? this.fromConfig.get(uid)
        : undefined;
    valuesOf(secrets).forEach((value) => this.deployment.secrets.add(value));
    return secrets;
  }

  seal({ uid, managedBy }: Pick<Project, 'uid' | 'managedBy'>, secrets: Secrets): string {
    if (managedBy === 'config') this.fromConfig.set(uid, secrets);
    return this.vault.seal(JSON.stringify(secrets));
  }

  /** Call it in the transaction that stores a secret, so that every replica masks it from then on. */
  forgetMasks(): Promise<void> {
    return this.byOrganization.clear();
  }

  /** Masks only the organization's own secrets. Otherwise one tenant could blank out words in another's text. */
  async maskerFor(orgId: string): Promise<(text: string) => string> {
    const lists = await this.byOrganization.get(orgId, () => this.secretListsOf(orgId));
    const secrets = lists.flatMap((list) => [...list]);
    return (text) => maskSecrets(text, secrets);
  }

  /** The operator's list is returned by reference, so a config reload changes it without a new query. */
  private async secretListsOf(orgId: string): Promise<Iterable<string>[]> {
    const rows = await this.db.sql<CredentialHolder & { isOperator: boolean }>`
      SELECT o.is_operator, p.uid, p.sealed_credentials, p.managed_by
      FROM organizations o LEFT JOIN projects p ON p.org_id = o.id WHERE o.id = ${orgId}`;
    return [
      secretsIn(this.deployment.settings),
      rows[0]?.isOperator ? this.deployment.operatorSecrets : [],
      rows.flatMap((holder) => valuesOf(this.open(holder))),
      (await this.sharedTokens.list(orgId)).flatMap(valuesOf),
      await this.otherSecrets.secretsIn(orgId),
    ];
  }
}
