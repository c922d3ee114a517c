import { Injectable } from '@nestjs/common';
import { descriptionOf, type CodeProvider } from '#descriptions';
import { conflict, notFound, Refusal } from '#platform/http';
import { normalizeName, isCard, maskSecrets } from '#rules';
import { TrackerError, type TokenOwner, type Repository, type Tracker } from '#sources/port';
import { specOfToken, type TrackerToken } from '#sources/registry';
import { Credentials } from '../credentials.js';
import { Items } from '../items/items.js';
import { hasTracker, repositoryOf } from '../project-spec.js';
import { ProjectTrackers } from '../project-trackers.js';
import { Projects } from '../projects.js';
import { hasIdentity, SharedTokens } from './shared-tokens.js';

const byName = new Intl.Collator('en').compare;

/** What a person asks of a tracker while setting up. Nothing is stored, and the tracker's failures become refusals. */
@Injectable()
export class TrackerLookups {
  constructor(
    private readonly projects: Projects,
    private readonly credentials: Credentials,
    private readonly sharedTokens: SharedTokens,
    private readonly trackers: ProjectTrackers,
    private readonly items: Items,
  ) {}

  account(orgId: string, token: TrackerToken): Promise<TokenOwner> {
    return this.ask(orgId, () => this.trackers.open(specOfToken(token)).tracker.account!(), token.token);
  }

  repositories(orgId: string, provider: CodeProvider, projectId: string | undefined): Promise<Repository[]> {
    return this.ask(orgId, async () => {
      const tracker = await (projectId
        ? this.ofProject(orgId, provider, projectId)
        : this.ofSharedToken(orgId, provider));
      return ((await tracker.repositories?.()) ?? []).sort((a, b) => byName(a.slug, b.slug));
    });
  }

  /** Uses the credential of a project that watches the repository, or else the organization's token. */
  repositoryLabels(orgId: string, provider: CodeProvider, slug: string): Promise<string[]> {
    return this.ask(orgId, async () => {
      const watcher = (await this.projects.list(orgId)).find(
        (project) =>
          project.provider === provider &&
          normalizeName(repositoryOf(project) ?? '') === normalizeName(slug) &&
          hasIdentity(this.credentials.open(project) ?? {}),
      );
      const tracker = await (watcher
        ? this.ofProject(orgId, provider, watcher.id)
        : this.ofSharedToken(orgId, provider, slug));
      const labels = await tracker.labels?.().catch((error: unknown) => {
        throw error instanceof TrackerError && error.status === 404 ? notFound('repository', slug) : error;
      });
      return (labels ?? []).sort(byName);
    });
  }

  projectLabels(orgId: string, projectId: string): Promise<string[]> {
    return this.ask(orgId, async () => {
      const project = await this.projects.get(orgId, projectId);
      if (isCard(project)) return (await this.items.labelsIn(project.uid)).sort(byName);
      if (!hasTracker(project)) return [];
      return ((await (await this.trackers.connect(project)).tracker.labels?.()) ?? []).sort(byName);
    });
  }

  private async ofProject(orgId: string, provider: CodeProvider, id: string): Promise<Tracker> {
    const project = await this.projects.get(orgId, id);
    if (project.provider !== provider)
      throw conflict('wrong_provider', `The project "${id}" is not on ${descriptionOf(provider).name}.`);
    return (await this.trackers.connect(project)).tracker;
  }

  private async ofSharedToken(orgId: string, provider: CodeProvider, slug?: string): Promise<Tracker> {
    const { token, apiUrl } = (await this.sharedTokens.find(orgId, provider)) ?? {};
    if (!token) {
      throw conflict(
        'no_token',
        `The organization has no usable ${descriptionOf(provider).name} token. Save one: PUT /v1/integrations/${provider}.`,
      );
    }
    return this.trackers.open(specOfToken({ provider, token, apiUrl: apiUrl ?? undefined }, slug)).tracker;
  }

  /** Turns a tracker's error into a refusal. The message is masked, since it may repeat the token. */
  private async ask<Answer>(orgId: string, question: () => Promise<Answer>, unsavedToken = ''): Promise<Answer> {
    try {
      return await question();
    } catch (error) {
      if (!(error instanceof TrackerError)) throw error;
      const message = (await this.credentials.maskerFor(orgId))(maskSecrets(error.message, [unsavedToken]));
      if (error.kind !== 'permanent') throw new Refusal('bad-gateway', 'tracker_unavailable', message);
      throw new Refusal(unsavedToken ? 'invalid' : 'conflict', 'token_refused', message);
    }
  }
}
