// The steps with pull requests that are the same on every forge.
import { includesName, withoutNames } from '#rules';
import type { NewPullRequest } from './code-host.js';
import type { PullSnapshot } from './pull-snapshot.js';
import { TrackerError } from './tracker-error.js';
import type { HistoryEntry } from './tracker.js';

const MOST_READS = 3;

/** The most characters of one file's `patch`. */
export const LONGEST_PATCH = 100_000;

/** A branch's or a file's name as a part of a URL's path. */
export const inPath = (name: string) => name.split('/').map(encodeURIComponent).join('/');

/** A forge knows the team `owner/team` by its own name alone. */
export const withoutOwner = (name: string) => name.slice(name.indexOf('/') + 1);

/** The wanted labels and reviewers that the pull request's history does not show. */
export function neverHad(history: readonly HistoryEntry[], { labels = [], reviewers = [] }: NewPullRequest) {
  const had = (field: 'labels' | 'reviewers') => history.flatMap(({ edit }) => (edit.field === field ? edit.name : []));
  return {
    labels: withoutNames(labels, had('labels')),
    reviewers: reviewers.filter((name) => !includesName(had('reviewers'), withoutOwner(name))),
  };
}

/** A forge cannot list a pull request's files and commits as of one head, so a push during the read starts it again. */
export async function readAtOneHead(number: number, readOnce: () => Promise<PullSnapshot | null | 'moved'>) {
  for (let read = 0; read < MOST_READS; read++) {
    const snapshot = await readOnce();
    if (snapshot !== 'moved') return snapshot;
  }
  throw new TrackerError('transient', `The head of pull request ${number} kept moving while it was read.`);
}
