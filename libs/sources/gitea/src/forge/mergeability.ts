import { isDeepStrictEqual } from 'node:util';
import { LRUCache } from 'lru-cache';
import type { Mergeability } from '#sources/port';
import type { GiteaApi } from '../gitea-api.js';
import type { ChangedFile, Pull } from '../gitea-shapes.js';
import { readBehindBy } from './branches.js';
import { changesBetween, listFiles, readVersion } from './files.js';

const MOST_COMPARED_FILES = 100;

/** A pull request that Gitea has called unmergeable for this long is no longer just being checked. */
const LONGEST_CHECK_MS = 5 * 60_000;

/** As in git, two changes conflict if their lines overlap or touch, unless they are the same change. */
export function mergeTexts(ancestor: string, ours: string, theirs: string): Mergeability {
  if ([ancestor, ours, theirs].some((text) => text.includes('\0'))) return 'conflicting';
  const [our, their] = [changesBetween(ancestor, ours), changesBetween(ancestor, theirs)];
  if (!our || !their) return 'unknown';
  const collide = our.some((a) => their.some((b) => a.from <= b.to && b.from <= a.to && !isDeepStrictEqual(a, b)));
  return collide ? 'conflicting' : 'clean';
}

/**
 * Gitea's `mergeable` is false for a conflict, for a draft, and while it checks after a push, and nothing in its API tells
 * these apart. So where it is false, the files that both sides have changed are compared here.
 */
export class MergeChecks {
  private readonly doubts = new LRUCache<string, { since: number; compared?: Mergeability }>({ max: 5000 });

  constructor(private readonly api: GiteaApi) {}

  async of(pull: Pull & { headTip?: string | null }): Promise<Mergeability> {
    const { number, head, base, draft, headTip } = pull;
    if (pull.state !== 'open' || !base.sha || (headTip ?? head.sha) !== head.sha) return 'unknown';
    const key = `${number} ${head.sha} ${base.sha} ${pull.merge_base} ${draft}`;
    if (pull.mergeable) {
      this.doubts.delete(key);
      return 'clean';
    }

    const known = this.doubts.get(key);
    const doubt = known ?? { since: performance.now() };
    this.doubts.set(key, doubt);
    // After a push to a base, Gitea is checking every pull request on it. Most are settled by the next look.
    if (!known && !draft) return 'unknown';
    doubt.compared ??= await this.compare(pull);
    if (draft || doubt.compared === 'conflicting') return doubt.compared;
    // Gitea checks a pull request that has been idle for a week only when it is read by itself.
    if (headTip === undefined && (await this.api.find<Pull>(`pulls/${number}`))?.mergeable) return 'unknown';
    return performance.now() - doubt.since > LONGEST_CHECK_MS ? 'conflicting' : 'unknown';
  }

  private async compare(pull: Pull): Promise<Mergeability> {
    if (!(await readBehindBy(this.api, pull.base.sha, pull.head.sha))) return 'clean';
    const files = await listFiles(this.api, pull.number, MOST_COMPARED_FILES + 1);
    let result: Mergeability = files.length > MOST_COMPARED_FILES ? 'unknown' : 'clean';
    for (const file of files.slice(0, MOST_COMPARED_FILES)) {
      const merged = await this.compareFile(pull, file);
      if (merged === 'conflicting') return merged;
      if (merged === 'unknown') result = merged;
    }
    return result;
  }

  private async compareFile({ head, base, merge_base: start }: Pull, file: ChangedFile): Promise<Mergeability> {
    const { api } = this;
    const path = file.previous_filename || file.filename;
    const [ancestor, theirs] = await Promise.all([readVersion(api, path, start), readVersion(api, path, base.sha)]);
    if (ancestor === undefined || theirs === undefined) return 'unknown';
    if (ancestor === theirs) return 'clean';
    const ours = await readVersion(api, file.filename, head.sha);
    if (ours === theirs || ours === ancestor) return theirs === null && ours !== null ? 'unknown' : 'clean';
    // A file that the base lacks may have been renamed there, which git would follow.
    if (ours === undefined || theirs === null) return 'unknown';
    return ours === null || ancestor === null ? 'conflicting' : mergeTexts(ancestor, ours, theirs);
  }
}
