import { z } from 'zod';
import { cleanText, normalizeName } from '#rules';
import {
  ignoreStatus,
  TrackerError,
  type FetchedItem,
  type ItemAddress,
  type NewComment,
  type OccurrenceQuery,
  type PollOptions,
  type RateLimitedClient,
  type Tracker,
} from '#sources/port';
import { allPages, LinearApi } from './linear-api.js';
import { postComment, readComments } from './linear-comments.js';
import { LinearDiscussions } from './linear-discussions.js';
import { readHistory } from './linear-history.js';
import { assigneesOf, findTeam, readIssue, stateOf } from './linear-items.js';
import { addLabels, listLabels, removeLabel } from './linear-labels.js';
import { MEMBER, STATES, UPDATE_ISSUE, VIEWER } from './linear-operations.js';
import { pollLinear, type LinearCursor } from './linear-poll.js';
import type { LinearProject } from './linear-project.js';

export class LinearTracker implements Tracker {
  readonly discussions: LinearDiscussions;
  private readonly api: LinearApi;

  constructor(project: LinearProject, client: RateLimitedClient) {
    this.api = new LinearApi(project, client);
    this.discussions = new LinearDiscussions(this.api, client);
  }

  get quota() {
    return this.api.quota;
  }

  async account() {
    return { login: cleanText((await this.api.query(VIEWER, {})).viewer.displayName), scopes: [] };
  }

  findSource(which: { id: string } | { name: string }) {
    return findTeam(this.api, 'id' in which ? { id: { eq: which.id } } : { key: { eq: which.name } });
  }

  labels() {
    return listLabels(this.api);
  }

  poll(cursor: object | null, options: PollOptions) {
    return pollLinear(this.api, cursor as LinearCursor | null, options);
  }

  read({ key }: ItemAddress) {
    return readIssue(this.api, key);
  }

  /** An issue that was deleted since it was listed has none, and must not fail the poll. */
  async history(key: string) {
    return (await readHistory(this.api, key).catch(ignoreStatus(404))) ?? [];
  }

  async occurrences({ key }: FetchedItem, query: OccurrenceQuery) {
    return query.interests.has('comment') ? readComments(this.api, key, query) : [];
  }

  async setState(id: string, name: string, signal: AbortSignal) {
    const { api } = this;
    const states = await allPages(async (after) => (await api.query(STATES, { id, after }, signal)).issue.team.states);
    const state = states.find((candidate) => normalizeName(candidate.name) === normalizeName(name));
    if (!state) {
      const known = cleanText(states.map((candidate) => candidate.name).join(', '));
      throw new TrackerError('permanent', `The issue's team has no state "${name}". It has ${known}.`);
    }
    const { issue } = await api.mutate(UPDATE_ISSUE, { id, input: { stateId: state.id } }, signal);
    return stateOf(issue?.state ?? state);
  }

  /** An app can only be the delegate. For anyone else the delegate is cleared, since a read counts it as an assignee. */
  async setAssignee(id: string, who: string | null, signal: AbortSignal) {
    const member = who === null ? undefined : await this.findMember(who.trim(), signal);
    const input = member?.app ? { delegateId: member.id } : { assigneeId: member?.id ?? null, delegateId: null };
    const { issue } = await this.api.mutate(UPDATE_ISSUE, { id, input }, signal);
    return assigneesOf(issue ?? { assignee: member ?? null, delegate: null });
  }

  addLabels(key: string, names: readonly string[], signal: AbortSignal) {
    return addLabels(this.api, key, names, signal);
  }

  removeLabel(key: string, name: string, signal: AbortSignal) {
    return removeLabel(this.api, key, name, signal);
  }

  postComment(key: string, comment: NewComment, signal: AbortSignal) {
    return postComment(this.api, key, comment, signal);
  }

  private async findMember(who: string, signal: AbortSignal) {
    const filter = z.guid().safeParse(who).success
      ? { id: { eq: normalizeName(who) } }
      : { email: { eqIgnoreCase: who } };
    const [member] = (await this.api.query(MEMBER, { filter }, signal)).users.nodes;
    if (!member) throw new TrackerError('permanent', `Linear has no active user whose id or email is "${who}".`);
    return member;
  }
}
