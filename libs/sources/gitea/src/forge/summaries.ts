import { createHash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { CommitChecks, PullSummary } from '#sources/port';
import type { GiteaApi } from '../gitea-api.js';
import { readOpenPulls } from '../gitea-code.js';
import { hasPulls, namesOf, readPull } from '../gitea-items.js';
import { readReviews } from '../gitea-reviews.js';
import type { Pull } from '../gitea-shapes.js';
import { readChecks } from '../gitea-statuses.js';
import type { MergeChecks } from './mergeability.js';
import { readThreads, type Thread } from './threads.js';

/** Resolving a thread moves nothing on its pull request and sends no webhook, so threads are read again this often. */
const RECHECK_THREADS_MS = 60_000;

/** Reading one pull request by itself costs Gitea about as much as listing this many. */
const LISTED_FOR_ONE = 10;

const versionOf = (pull: Pull) => `${pull.number} ${pull.updated_at} ${pull.review_comments ?? 0}`;

/** A second change within the second of the last one would leave the update time as it is. */
const isFresh = (pull: Pull, clock: Date) => new Date(pull.updated_at) >= clock;

export class Summaries {
  private readonly threadStates = new LRUCache<string, string>({ max: 5000, ttl: RECHECK_THREADS_MS });

  constructor(
    private readonly api: GiteaApi,
    private readonly mergeChecks: MergeChecks,
  ) {}

  /** Costs a request for each 50 open pull requests, and one for each one's statuses. */
  async read(numbers: readonly number[]): Promise<Map<number, PullSummary>> {
    const { api } = this;
    const summaries = new Map<number, PullSummary>();
    if (!numbers.length) return summaries;
    const repository = await api.locate();
    const isListCheaper = hasPulls(repository) && repository.open_pr_counter <= numbers.length * LISTED_FOR_ONE;
    const listed = new Map((isListCheaper ? await readOpenPulls(api) : []).map((pull) => [pull.number, pull]));
    for (const number of numbers) {
      const pull = listed.get(number) ?? (await readPull(api, number));
      if (pull) summaries.set(number, await this.of(pull, repository.clock, await readChecks(api, pull.head.sha)));
    }
    return summaries;
  }

  /** `clock` is from before the pull request was read. `threads` are read here unless they are given. */
  async of(pull: Pull, clock: Date, { checks }: CommitChecks, threads?: readonly Thread[]): Promise<PullSummary> {
    const { state, title, body, head, base, comments } = pull;
    const parts = [versionOf(pull), isFresh(pull, clock), state, title, body, head.sha, head.ref, base.label, comments];
    const lists = [
      namesOf(pull.labels).sort(),
      checks.map(({ id }) => id),
      await this.stateOfThreads(pull, clock, threads),
    ];
    return {
      fingerprint: createHash('sha256')
        .update(JSON.stringify([parts, lists]))
        .digest('hex'),
      baseSha: base.sha || null,
      mergeability: await this.mergeChecks.of(pull),
    };
  }

  private async stateOfThreads(pull: Pull, clock: Date, given: readonly Thread[] | undefined): Promise<string> {
    const { api } = this;
    if (!pull.review_comments) return '';
    const known = given ? undefined : this.threadStates.get(versionOf(pull));
    if (known !== undefined) return known;
    const threads = given ?? (await readThreads(api, pull.number, await readReviews(api, pull.number)));
    const state = threads
      .flatMap(({ comments }) => comments.map(({ id, resolver }) => `${id} ${!!resolver}`))
      .sort()
      .join();
    if (!isFresh(pull, clock)) this.threadStates.set(versionOf(pull), state);
    return state;
  }
}
