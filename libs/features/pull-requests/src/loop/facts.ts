import { Injectable } from '@nestjs/common';
import { addressOf, ItemReads, Items, Projects, ProjectTrackers } from '#domain/projects';
import { isCard } from '#rules';
import type { PullSnapshot, Tracker } from '#sources/port';
import { allCommentsOf } from '../decision/feedback.js';
import { withStatus, type BaseChecks } from '../decision/situation.js';
import type { WatchedPull } from '../store/followed-pulls.js';
import type { Pass } from './pass.js';

/** Those of the pull request's authors, reviewers and pushers who have a trusted role. The tracker remembers each answer a while. */
export async function trustedAmong({ vetting }: Tracker, pull: PullSnapshot): Promise<string[]> {
  const logins = new Set([
    ...allCommentsOf({ pull }).flatMap(({ author, ownKey }) => (ownKey ? [] : author)),
    ...pull.commits.map(({ pushedBy }) => pushedBy ?? (pull.isFork ? pull.author : '')),
  ]);
  const trusted: string[] = [];
  for (const login of logins) if (login && (!vetting || (await vetting.isTrusted(login)))) trusted.push(login);
  return trusted;
}

/** The commit of the base that the branch last took in. */
function forkPointOf({ commits }: PullSnapshot): string | undefined {
  const own = new Set(commits.map(({ sha }) => sha));
  return commits.flatMap(({ parents }) => parents).findLast((sha) => !own.has(sha));
}

export async function baseChecksOf(pass: Pass, pull: PullSnapshot, { memory }: WatchedPull): Promise<BaseChecks> {
  const none = { atTip: [], before: [], atMerge: [] };
  if (pull.state === 'merged' && memory.baseWatch) {
    const atMerge = await pass.checksOf(pull.merge?.sha);
    return { atMerge, atTip: await pass.checksOf(pull.baseSha), before: await pass.checksOf(memory.merging?.baseSha) };
  }
  if (pull.state !== 'open' || !withStatus(pull.checks.checks, 'failed').length) return none;
  return { ...none, atTip: await pass.checksOf(pull.baseSha), before: await pass.checksOf(forkPointOf(pull)) };
}

export function itemEndingOf({ itemRef, ref, isItemClosed, isItemGone }: WatchedPull): string | null {
  // A pull request that was handed over is its own item, and its snapshot is the newer word on it.
  if (itemRef === ref) return null;
  return isItemClosed ? `${itemRef} was closed` : isItemGone ? `${itemRef} is gone, or no longer watched` : null;
}

/** Reads a pull request's item on its own tracker, which a poll may not have reached yet. */
@Injectable()
export class ItemRecheck {
  constructor(
    private readonly items: Items,
    private readonly reads: ItemReads,
    private readonly projects: Projects,
    private readonly trackers: ProjectTrackers,
  ) {}

  /** Says that the item is closed or gone, if it is. Throws when the tracker fails, so nothing merges unchecked. */
  async endingOf({ itemId, itemRef, ref }: WatchedPull): Promise<string | null> {
    const item = await this.items.get(itemId);
    if (itemRef === ref || !item.watched) return null;
    if (isCard(item.snapshot)) return item.snapshot.isClosed ? `${itemRef} was closed` : null;
    const project = (await this.projects.byUid(item.projectUid))!;
    const fetched = await (await this.trackers.connect(project)).tracker.read(addressOf(item));
    if (fetched && !fetched.item.isClosed) return null;
    await this.reads.ask(project.uid, [addressOf(item)]);
    return fetched ? `${itemRef} was closed` : `${itemRef} is gone`;
  }
}
