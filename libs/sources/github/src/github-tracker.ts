import { cleanText, includesName, LABEL_COLOR, normalizeName } from '#rules';
import {
  ignoreStatus,
  markOf,
  TrackerError,
  withMark,
  type FetchedItem,
  type Forge,
  type ItemAddress,
  type NewComment,
  type OccurrenceQuery,
  type PartialPoll,
  type PollOptions,
  type PollResult,
  type RateLimitedClient,
  type Tracker,
} from '#sources/port';
import { githubForge } from './forge/github-forge.js';
import { readAccount, readRepositories } from './github-access.js';
import { GithubApi } from './github-api.js';
import { GithubCode } from './github-code.js';
import { GithubDiscussions } from './github-discussions.js';
import { readHistory } from './github-history.js';
import { readOccurrences } from './github-occurrences.js';
import { GithubVetting } from './github-vetting.js';
import { fetchedIssue, fetchedPull, type GithubIssue, type GithubPull, type Schemas } from './github-items.js';
import { GithubPermissions } from './github-permissions.js';
import { pollGithub, type GithubCursor } from './github-poll.js';
import { numberIn, slugOf, type GithubProject } from './github-project.js';
import { findRepository, isNameOnly } from './github-source.js';

export class GithubTracker implements Tracker {
  readonly vetting: GithubVetting;
  readonly code: GithubCode;
  readonly forge: Forge;
  readonly discussions: GithubDiscussions;
  private readonly api: GithubApi;
  private readonly permissions: GithubPermissions;
  private readonly knownLabels = new Set<string>();

  constructor(
    private readonly project: GithubProject,
    client: RateLimitedClient,
  ) {
    this.api = new GithubApi(project, client);
    this.permissions = new GithubPermissions(this.api, project);
    this.vetting = new GithubVetting(this.api);
    this.code = new GithubCode(this.api);
    this.forge = githubForge(this.api, project, client);
    this.discussions = new GithubDiscussions(this.api, client);
  }

  get quota() {
    return this.api.quota;
  }

  account() {
    return readAccount(this.api);
  }

  repositories() {
    return readRepositories(this.api);
  }

  async findSource(which: { id: string } | { name: string }) {
    const found = await findRepository(this.api, which);
    const { source } = this.project;
    return { ...found, isNameOnly: source ? source.isNameOnly : await isNameOnly(this.api, found.id) };
  }

  async labels(): Promise<string[]> {
    const labels = await this.api.all<Schemas['label']>(`${this.api.repo}/labels?per_page=100`);
    return labels.map(({ name }) => cleanText(name));
  }

  async poll(stored: object | null, options: PollOptions): Promise<PartialPoll | PollResult> {
    const { permissions } = this;
    const cursor = stored as (GithubCursor & { goodCredential?: string }) | null;
    if (!options.position || options.wasRefused)
      await permissions.probe(!options.wasRefused && cursor?.goodCredential === permissions.fingerprint);
    const refusal = permissions.rolesRefusal();
    // The cursor stays where it is, so the first poll that can read roles finds all that has happened since.
    if (refusal && cursor) throw refusal;
    const result = await pollGithub(this.api, this.project, cursor, options);
    if ('position' in result) return result;
    return {
      ...result,
      cursor: { ...result.cursor, goodCredential: permissions.isGood ? permissions.fingerprint : undefined },
      missingPermissions: permissions.missing(options.interests),
      refusal,
    };
  }

  async read({ key, kind }: ItemAddress): Promise<FetchedItem | null> {
    const { api, project } = this;
    const path = `${api.repo}/${kind === 'issue' ? 'issues' : 'pulls'}/${numberIn(key)}`;
    const answer = await api.get<GithubIssue | GithubPull>(path).catch(ignoreStatus(404, 410));
    if (!answer) {
      // GitHub also answers 404 on every item when the token has lost the repository.
      const { has_issues: hasIssues } = await api.readRepository();
      if (kind === 'issue' && !hasIssues)
        throw new TrackerError('permanent', `${slugOf(project)} has issues turned off.`);
      return null;
    }
    if (kind === 'pull_request') return fetchedPull(project, answer.data as GithubPull);
    const issue = answer.data as GithubIssue;
    if (issue.pull_request) return this.read({ key, kind: 'pull_request' });
    return (await this.wasTransferred(issue)) ? null : fetchedIssue(project, issue);
  }

  history(key: string) {
    return readHistory(this.api, numberIn(key));
  }

  occurrences({ item }: FetchedItem, query: OccurrenceQuery) {
    return readOccurrences(this.api, item, query);
  }

  async setState(key: string, name: string, signal: AbortSignal) {
    const { data } = await this.api.send<GithubIssue>('PATCH', this.pathOf(key), {
      body: { state: normalizeName(name) },
      signal,
    });
    return { state: data.state, isClosed: data.state === 'closed' };
  }

  async setAssignee(key: string, who: string | null, signal: AbortSignal): Promise<string[]> {
    const body = { assignees: who ? [who] : [] };
    const { data } = await this.api.send<GithubIssue>('PATCH', this.pathOf(key), { body, signal });
    const assignees = (data.assignees ?? []).map(({ login }) => login);
    // GitHub answers 200 and ignores someone who cannot be assigned.
    if (who && !includesName(assignees, who))
      throw new TrackerError('permanent', `GitHub would not assign ${who}. Have they access?`);
    return assignees;
  }

  async addLabels(key: string, names: readonly string[], signal: AbortSignal) {
    for (const name of names) await this.ensureLabel(name, signal);
    await this.api.send('POST', `${this.pathOf(key)}/labels`, { body: { labels: names }, signal });
    return { added: [...names], displaced: [] };
  }

  async removeLabel(key: string, name: string, signal: AbortSignal): Promise<string[]> {
    await this.api
      .send('DELETE', `${this.pathOf(key)}/labels/${encodeURIComponent(name)}`, { signal })
      .catch(ignoreStatus(404));
    return [name];
  }

  /** GitHub has no idempotency key, so the comment carries a hidden mark. Nobody can know it before we post it. */
  async postComment(key: string, comment: NewComment, signal: AbortSignal) {
    const mark = markOf(comment.id);
    const path = `${this.pathOf(key)}/comments`;
    if (comment.isRepeat) {
      for await (const page of this.api.pages<Schemas['issue-comment']>(`${path}?per_page=100`, { signal })) {
        if (page.some(({ body }) => body?.includes(mark))) return;
      }
    }
    const body = withMark({ key: comment.id, markdown: comment.markdown });
    const { status } = await this.api.send('POST', path, { body: { body }, signal });
    if (status !== 201)
      throw new TrackerError('permanent', `GitHub answered ${status} and made no comment. Has the item moved?`);
  }

  private pathOf(key: string): string {
    return `${this.api.repo}/issues/${numberIn(key)}`;
  }

  /** A transferred issue and a renamed repository both answer with a redirect to another name. */
  private async wasTransferred({ repository_url: home }: GithubIssue): Promise<boolean> {
    const isIn = (slug: string) => normalizeName(home).endsWith(normalizeName(`/${slug}`));
    return !!home && !isIn(slugOf(this.project)) && !isIn((await this.api.readRepository()).full_name);
  }

  private async ensureLabel(name: string, signal: AbortSignal): Promise<void> {
    if (this.knownLabels.has(normalizeName(name))) return;
    const labels = `${this.api.repo}/labels`;
    if (!(await this.api.get(`${labels}/${encodeURIComponent(name)}`, { signal }).catch(ignoreStatus(404)))) {
      // 422 when it was created meanwhile. If the name itself is bad, adding it fails next and says so.
      await this.api.send('POST', labels, { body: { name, color: LABEL_COLOR }, signal }).catch(ignoreStatus(422));
    }
    this.knownLabels.add(normalizeName(name));
  }
}
