import { Injectable } from '@nestjs/common';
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

  repositories(orgId: string, projectId: string | undefined): Promise<Repository[]> {
    return this.ask(orgId, async () => {
      const tracker = await (projectId ? this.githubProject(orgId, projectId) : this.sharedGithub(orgId));
      return ((await tracker.repositories?.()) ?? []).sort((a, b) => byName(a.slug, b.slug));
    });
  }

  /** Uses the credential of a project that watches the repository, or else the organization's token. */
  repositoryLabels(orgId: string, slug: string): Promise<string[]> {
    return this.ask(orgId, async () => {
      const watcher = (await this.projects.list(orgId)).find(
        (project) =>
          project.provider === 'github' &&
          normalizeName(repositoryOf(project) ?? '') === normalizeName(slug) &&
          hasIdentity(this.credentials.open(project) ?? {}),
      );
      const tracker = await (watcher ? this.githubProject(orgId, watcher.id) : this.sharedGithub(orgId, slug));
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

  private async githubProject(orgId: string, id: string): Promise<Tracker> {
    const project = await this.projects.get(orgId, id);
    if (project.provider !== 'github') throw conflict('wrong_provider', `The project "${id}" is not on GitHub.`);
    return (await this.trackers.connect(project)).tracker;
  }

  private async sharedGithub(orgId: string, slug?: string): Promise<Tracker> {
    const { token, apiUrl } = (await this.sharedTokens.find(orgId, 'github')) ?? {};
    if (!token) {
      throw conflict('no_token', 'The organization has no usable GitHub token. Save one: PUT /v1/integrations/github.');
    }
    return this.trackers.open(specOfToken({ provider: 'github', token, apiUrl: apiUrl ?? undefined }, slug)).tracker;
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
