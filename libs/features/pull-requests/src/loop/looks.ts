import { Injectable } from '@nestjs/common';
import { descriptionOf } from '#descriptions';
import { followedSourceOf, Items, repositoryOf } from '#domain/projects';
import { Runs, type Run } from '#domain/runs';
import { Pauses } from '#pipeline/agent-lock';
import { Effects } from '#pipeline/outcomes';
import { Database } from '#platform/database';
import { PARALLAX } from '#platform/events';
import { followSettingsOf, newId } from '#rules';
import type { PullSnapshot } from '#sources/port';
import { decide } from '../decision/decide.js';
import { noteDecision, noteSnapshot, noteWithdrawn, type Note } from '../decision/remember.js';
import { MINUTE_MS, type Decision, type Observation, type Situation } from '../decision/situation.js';
import { isEndingShown, noteWorkEnded } from '../decision/work-ended.js';
import { FollowedPulls, type WatchedPull } from '../store/followed-pulls.js';
import type { TimelineEntry } from '../store/pull-request.entity.js';
import { PullWork, type WorkState } from '../work/pull-work.js';
import { hasLane } from '../work/work-orders.js';
import { baseChecksOf, itemEndingOf, ItemRecheck, trustedAmong } from './facts.js';
import { act, performFirstWrite, setStatusComment } from './forge-writes.js';
import type { Pass } from './pass.js';
import { statusCommentOf } from './status-comment.js';

/** From a second, doubling up to five minutes. */
const patientMs = (looks: number) => Math.min(1000 * 2 ** looks, 5 * MINUTE_MS);

type NewEntry = Omit<TimelineEntry, 'at' | 'headSha'>;

/**
 * One look at one pull request: read it, decide, store the decision, and only then act on it. So after a crash the next
 * look finds what was meant, and every write to the forge is safe to repeat.
 */
@Injectable()
export class Looks {
  constructor(
    private readonly db: Database,
    private readonly runs: Runs,
    private readonly items: Items,
    private readonly effects: Effects,
    private readonly pauses: Pauses,
    private readonly pulls: FollowedPulls,
    private readonly work: PullWork,
    private readonly recheck: ItemRecheck,
  ) {}

  async look(pass: Pass, id: string): Promise<void> {
    // What Parallax knows is read before the forge, so an item that a merge has closed, or a round that has pushed, shows there too.
    const row = await this.pulls.find(id);
    if (!row || row.settledAt) return;
    pass.pauses = await this.pauses.list(row.orgId);
    const work = await this.work.stateOf(row);
    const first = await this.runs.get(row.orgId, row.runId);
    const pull = await pass.forge.snapshot(row.number);
    if (!pull) return this.endMissing(row);

    const { memory, rounds, flakes, agentLogin } = row;
    const settings = followSettingsOf(row.follow ?? first.route!.execution.follow!);
    const trusted = await trustedAmong(pass.tracker, pull);
    const seen: Observation = { pull, now: Date.now(), settings, trusted, agentLogin, memory, rounds, flakes };
    const notes = [...noteSnapshot(seen), ...takeInWork(row, seen, work)];
    if (work?.askingRunId && pull.state === 'open' && !memory.stopped)
      await this.work.takeAnswer(row, seen, work.askingRunId);
    const staleRequestId = work && isStale(row) ? work.freshRequestId : undefined;
    if (staleRequestId) notes.push(noteWithdrawn(seen));
    const isNewlyMerged = pull.state === 'merged' && row.state !== 'merged';
    if (isNewlyMerged && memory.merging) memory.baseWatch = { since: seen.now, reruns: [] };

    const situation: Situation = {
      ...seen,
      turns: pass.turnsFor({ id, baseBranch: pull.baseBranch }),
      base: await baseChecksOf(pass, pull, row),
      itemEnding: itemEndingOf(row),
      obstacle: pass.obstacleTo(row),
      progress:
        memory.work &&
        (work?.progress ?? {
          text: 'Waiting for the latest push to show.',
          isStalled: false,
          isInLine: false,
          hasEnded: true,
        }),
      canRerun: !!pass.forge.rerunCheck,
      agentPushes: !hasLane(first) && !first.trigger.isHandOver,
    };
    let decision = decide(situation);
    if (decision.action?.type === 'merge')
      decision = decide({ ...situation, itemEnding: await this.recheck.endingOf(row) });

    const { action, ending } = decision;
    const asked = noteDecision(situation, decision, newId('work'));
    const place = {
      pull,
      repository: repositoryOf(pass.project)!,
      formerRepositories: followedSourceOf(pass.project)?.formerNames ?? [],
    };
    const execution = asked && action && (await this.work.prepare(first, seen, place, pass.forge, action, asked.id));
    if (asked) memory.work = asked;
    const origin = isNewlyMerged ? await this.runs.get(row.orgId, row.runIds[0]!) : undefined;
    if (origin && isOurBranch(origin, pull)) memory.writes.push({ kind: 'remove-branch' });
    const before = { ...row };
    Object.assign(row, shownOf(place.repository, seen, decision));
    memory.lastLook = await lastLookOf(pass, row, pull, decision);
    pass.signal.throwIfAborted();

    const isNews = decision.reason !== before.reason && (situation.progress?.isStalled ?? true);
    const entries: NewEntry[] = [
      ...notes,
      ...(isNews || row.state !== before.state ? [{ kind: row.answer, text: row.reason }] : []),
    ];
    await this.db.transaction(async () => {
      if (staleRequestId) await this.work.dropFresh(row, staleRequestId, 'its pull request has changed');
      if (ending && memory.work)
        await this.work.stop(row, `${row.ref} is ${ending.state === 'stopped' ? 'no longer followed' : ending.state}`);
      if (asked && execution) await this.work.request(row, first, asked, execution);
      if (origin) await this.finishItem(row, origin, settings.mergedState);
      await this.announce(before, row);
      // The copy keeps the version as it was, in case the transaction has to be run again.
      await this.save({ ...row }, entries);
    });
    row.version++;
    await this.write(pass, row, seen, decision);
  }

  private async write(pass: Pass, row: WatchedPull, seen: Observation, decision: Decision): Promise<void> {
    const { pull, memory, settings } = seen;
    const { action, ending, lookIn, staysQueued } = decision;
    if (memory.merging?.isQueued && pull.state === 'open' && !staysQueued) {
      await pass.forge.leaveMergeQueue?.(pull.number, pass.signal);
      memory.merging = null;
      await this.save(row, [{ kind: 'note', text: 'It was taken out of the merge queue.' }]);
    }
    let hasNews = memory.writes.some(({ kind }) => kind === 'revert');
    // A branch is not removed while a round could still push to it.
    while (memory.writes.length && !(ending && memory.work))
      await this.save(row, await performFirstWrite(pass, pull, memory));
    if (action && !memory.work) {
      hasNews = await act(pass, seen, action);
      await this.save(row, []);
    }
    const isShownSoon = action?.type === 'merge' && hasNews;
    const [refusal] = isShownSoon ? [] : await setStatusComment(pass, pull, statusCommentOf(row, settings));
    if (refusal && !memory.isStatusRefused) {
      memory.isStatusRefused = true;
      await this.save(row, [refusal]);
    }
    const waitMs = lookIn === 'soon' ? patientMs(memory.lastLook!.patience) : lookIn;
    const isSettled = !!ending?.isFinal && !memory.work && !memory.writes.length;
    // A forge that is slow to show a result is given more time at each look.
    const isPrompt = hasNews && memory.lastLook!.patience < 2;
    await this.pulls.schedule(row, isPrompt ? 0 : (waitMs ?? (hasNews ? 0 : null)), isSettled);
  }

  private save(row: WatchedPull, entries: NewEntry[]): Promise<void> {
    const at = new Date().toISOString();
    return this.pulls.save(
      row,
      entries.map((entry) => ({ ...entry, at, headSha: row.headSha })),
    );
  }

  private async announce(before: WatchedPull, row: WatchedPull): Promise<void> {
    if (row.state !== before.state && row.state !== 'open')
      await this.pulls.announce(row, row.state === 'merged' ? 'pull_request.merged' : 'pull_request.ended', row.reason);
    if (row.need && row.need !== before.need) await this.pulls.announce(row, 'pull_request.needs_person', row.reason);
  }

  /** Closes or moves the item, as a write of the run that began the work. That unblocks whatever depends on the item. */
  private async finishItem(row: WatchedPull, origin: Run, wanted: string | undefined): Promise<void> {
    const { watched, snapshot } = await this.items.get(row.itemId);
    if (origin.trigger.isHandOver || !watched || (snapshot.isClosed && !wanted)) return;
    const state = wanted ?? (descriptionOf(snapshot.provider)?.states?.names.includes('closed') ? 'closed' : 'Done');
    await this.effects.plan(await this.runs.lock(row.orgId, origin.id), [{ kind: 'state', state, mergedIn: row.url }]);
  }

  private async endMissing(row: WatchedPull): Promise<void> {
    const reason = 'The forge no longer has it.';
    const state = row.state === 'merged' ? 'merged' : 'closed';
    await this.db.transaction(async () => {
      await this.work.stop(row, `${row.ref} is gone`);
      const ended: WatchedPull = { ...row, state, answer: 'over', reason, need: null };
      await this.announce(row, ended);
      await this.save(ended, [{ kind: 'over', text: reason }]);
      await this.pulls.schedule(ended, null, true);
    });
  }
}

/** Records the work's runs, and its end once the forge shows what it pushed. */
function takeInWork(row: WatchedPull, seen: Observation, work: WorkState | undefined): Note[] {
  if (!work) return [];
  row.runIds = [...new Set([...row.runIds, ...work.runIds])];
  if (row.memory.work?.kind === 'round') row.rounds.at(-1)!.runIds = work.allRunIds;
  return work.ending && isEndingShown(seen, work.ending) ? noteWorkEnded(seen, work.ending) : [];
}

/** A request that still waits would send the agent after blockers that have changed, or work for a route that is away. */
const isStale = ({ memory, follow }: WatchedPull) =>
  !!memory.work && (memory.work.activity !== memory.activity.key || !follow);

/** A person's branch may be long-lived, so one that was handed over is theirs to delete. */
const isOurBranch = ({ trigger }: Run, { isFork, headBranch }: PullSnapshot) =>
  !isFork && (!trigger.isHandOver || headBranch.startsWith('parallax/'));

function shownOf(repository: string, { pull, memory }: Observation, { answer, reason, need, ending }: Decision) {
  const { number, url, title, headSha, headBranch, baseBranch, merge } = pull;
  return {
    ref: `${repository}#${number}`,
    url,
    title,
    headSha,
    headBranch,
    baseBranch,
    state: ending?.state ?? 'open',
    answer,
    reason,
    need: need ?? null,
    mergedAt: merge?.at ?? null,
    mergedBy: merge && (memory.merging ? PARALLAX : merge.by),
  } satisfies Partial<WatchedPull>;
}

async function lastLookOf(
  pass: Pass,
  row: WatchedPull,
  { fingerprint, baseSha }: PullSnapshot,
  { awaits, lookIn }: Decision,
) {
  const before = row.memory.lastLook;
  const awaited = awaits ?? null;
  const isStillWaiting = lookIn === 'soon' && before?.fingerprint === fingerprint;
  return {
    fingerprint,
    surroundings: pass.surroundingsOf(row, awaited),
    awaited,
    baseSha: awaited === 'base' ? baseSha : null,
    base: awaited === 'base' ? await pass.digestOfBase(baseSha) : null,
    patience: isStillWaiting ? before.patience + 1 : 0,
  };
}
