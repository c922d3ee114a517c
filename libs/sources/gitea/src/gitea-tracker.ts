import { LRUCache } from 'lru-cache';
import { normalizeName } from '#rules';
import {
  isSameName,
  markOf,
  numberIn,
  TrackerError,
  withMark,
  type FetchedItem,
  type Forge,
  type ItemAddress,
  type MissingPermission,
  type NewComment,
  type OccurrenceQuery,
  type PollOptions,
  type Tracker,
} from '#sources/port';
import { giteaForge } from './forge/gitea-forge.js';
import { findRepository, readAccount, readRepositories } from './gitea-access.js';
import { unlessGone, type GiteaApi } from './gitea-api.js';
import { GiteaCode } from './gitea-code.js';
import { GiteaDiscussions, readComments } from './gitea-discussions.js';
import { readItem } from './gitea-items.js';
import { GiteaLabels } from './gitea-labels.js';
import { readOccurrences } from './gitea-occurrences.js';
import { pollGitea, type GiteaCursor } from './gitea-poll.js';
import { missingForRoles } from './gitea-roles.js';
import type { Issue, User } from './gitea-shapes.js';
import { readTimeline, toHistory } from './gitea-timeline.js';
import { GiteaVetting } from './gitea-vetting.js';

const RECHECK_PERMISSIONS_MS = 5 * 60_000;

const NO_TOKEN = "Nobody's role can be read, so no trigger is taken until it can. Give the project a token.";

export class GiteaTracker implements Tracker {
  readonly vetting: GiteaVetting;
  readonly code: GiteaCode;
  readonly forge: Forge;
  readonly discussions: GiteaDiscussions;
  private readonly labelling: GiteaLabels;
  private readonly missing = new LRUCache<'roles', MissingPermission[]>({ max: 1, ttl: RECHECK_PERMISSIONS_MS });

  constructor(private readonly api: GiteaApi) {
    this.labelling = new GiteaLabels(api);
    this.vetting = new GiteaVetting(api);
    this.code = new GiteaCode(api, this.labelling);
    this.forge = giteaForge(api);
    this.discussions = new GiteaDiscussions(api);
  }

  account() {
    return readAccount(this.api);
  }

  repositories() {
    return readRepositories(this.api);
  }

  findSource(which: { id: string } | { name: string }) {
    return findRepository(this.api, which);
  }

  async poll(cursor: object | null, options: PollOptions) {
    const { api } = this;
    const refusal = api.project.token ? undefined : new TrackerError('permanent', NO_TOKEN, { status: 403 });
    // The cursor stays where it is, so the first poll with a token finds all that has happened since.
    if (refusal && cursor) throw refusal;
    const page = await pollGitea(api, cursor as GiteaCursor | null, options);
    if ('position' in page) return page;
    return { ...page, refusal, missingPermissions: refusal ? [] : await this.missingPermissions() };
  }

  read(address: ItemAddress) {
    return readItem(this.api, address);
  }

  async history(key: string) {
    const { api } = this;
    return toHistory((await api.whileLocating(() => readTimeline(api, numberIn(key)).catch(unlessGone))) ?? []);
  }

  occurrences({ item }: FetchedItem, query: OccurrenceQuery) {
    return this.api.whileLocating(() => readOccurrences(this.api, item, query));
  }

  labels() {
    return this.labelling.names();
  }

  addLabels(key: string, names: readonly string[], signal: AbortSignal) {
    return this.labelling.add(numberIn(key), names, signal);
  }

  removeLabel(key: string, name: string, signal: AbortSignal) {
    return this.labelling.remove(numberIn(key), name, signal);
  }

  async setState(key: string, name: string, signal: AbortSignal) {
    const { api } = this;
    const [path, wanted] = [`issues/${numberIn(key)}`, normalizeName(name)];
    if (wanted !== 'open' && wanted !== 'closed')
      throw new TrackerError('permanent', `Gitea has no state "${name}", only open and closed.`);
    await api.locate(signal);
    // Gitea refuses any state for a merged pull request, even the one that it has.
    if ((await api.get<Issue>(`${api.repo}/${path}`, signal)).state !== wanted)
      await api.write('PATCH', path, { state: wanted }, signal);
    return { state: wanted, isClosed: wanted === 'closed' };
  }

  async setAssignee(key: string, who: string | null, signal: AbortSignal): Promise<string[]> {
    const { api } = this;
    await api.locate(signal);
    const refusal = new TrackerError(
      'permanent',
      `Gitea would not assign ${who ?? 'nobody'}. Do they and the token have write access?`,
    );
    // Gitea would take the present assignees off, and only then fail with 500.
    if (who && !(await api.get<User[]>(`${api.repo}/assignees`, signal)).some(({ login }) => isSameName(login, who)))
      throw refusal;
    const issue = await api.write<Issue>('PATCH', `issues/${numberIn(key)}`, { assignees: who ? [who] : [] }, signal);
    const assignees = issue.assignees?.map(({ login }) => login) ?? [];
    // Gitea ignores the assignees when an item's author has no write access.
    if (!isSameName(assignees.join(), who ?? '')) throw refusal;
    return assignees;
  }

  /** Gitea has no idempotency key, so the comment carries a hidden mark. Nobody can know it before we post it. */
  async postComment(key: string, { id, markdown, isRepeat }: NewComment, signal: AbortSignal): Promise<void> {
    const { api } = this;
    const number = numberIn(key);
    await api.locate(signal);
    if (isRepeat && (await readComments(api, number, signal)).some(({ body }) => body.includes(markOf(id)))) return;
    const body = withMark({ key: id, markdown });
    await api.onItem(number, api.write('POST', `issues/${number}/comments`, { body }, signal));
  }

  private async missingPermissions(): Promise<MissingPermission[]> {
    const known = this.missing.get('roles');
    if (known) return known;
    const missing = await missingForRoles(this.api, await this.api.locate());
    this.missing.set('roles', missing);
    return missing;
  }
}
