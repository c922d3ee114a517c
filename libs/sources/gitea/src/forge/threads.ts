import type { GiteaApi } from '../gitea-api.js';
import { isSubmitted } from '../gitea-reviews.js';
import type { Review, ReviewComment } from '../gitea-shapes.js';
import { changesBetween, readVersion } from './files.js';

/** Gitea has no threads of its own. Its pages show the comments of one review on one line together. */
export interface Thread<Of extends Review = Review> {
  id: string;
  review: Of;
  /** Oldest first. */
  comments: [ReviewComment, ...ReviewComment[]];
}

export async function readThreads<Of extends Review>(api: GiteaApi, number: number, reviews: readonly Of[]) {
  const threads = new Map<string, Thread<Of>>();
  for (const review of reviews.filter((one) => isSubmitted(one) && one.comments_count > 0)) {
    const comments = (await api.find<ReviewComment[]>(`pulls/${number}/reviews/${review.id}/comments`)) ?? [];
    for (const comment of comments.sort((a, b) => a.id - b.id)) {
      const place = `${review.id} ${comment.position} ${comment.original_position} ${comment.path}`;
      const thread = threads.get(place);
      if (thread) thread.comments.push(comment);
      else threads.set(place, { id: String(comment.id), review, comments: [comment] });
    }
  }
  return [...threads.values()];
}

/** Gitea's API gives only the line in the reviewed commit. The returned function follows that line to the head. */
export function lineFollower(api: GiteaApi, headSha: string) {
  const versions = new Map<string, ReturnType<typeof readVersion>>();
  function versionAt(path: string, sha: string) {
    const key = `${sha} ${path}`;
    if (!versions.has(key)) versions.set(key, readVersion(api, path, sha));
    return versions.get(key)!;
  }

  return async ({ review, comments: [{ path, position, original_position: removedLine }] }: Thread) => {
    const unmoved = { line: position || removedLine || null, isOutdated: false };
    if (!position || !review.commit_id || review.commit_id === headSha) return unmoved;
    const [then, now] = [await versionAt(path, review.commit_id), await versionAt(path, headSha)];
    if (then === undefined || now === undefined) return unmoved;
    const changes = then !== null && now !== null ? changesBetween(then, now) : undefined;
    if (!changes || changes.some(({ from, to }) => from <= position && position < to))
      return { line: position, isOutdated: true };
    const above = changes.filter(({ to }) => to <= position);
    const line = above.reduce((moved, { from, to, lines }) => moved + lines.length - (to - from), position);
    return { line, isOutdated: false };
  };
}
