import type { Project } from '#domain/projects';
import { describePause, pausesOn, type Pause } from '#pipeline/agent-lock';
import type { CommitCheck, Forge, PullSummary, Tracker } from '#sources/port';
import type { Awaited } from '../decision/memory.js';
import { isTurnHeld } from '../decision/remember.js';
import { digestOf, type Turns } from '../decision/situation.js';
import type { WatchedPull } from '../store/followed-pulls.js';

/** A pull request whose looks keep failing gives up its turn, so that the others go on. */
const FAILURES_THAT_END_A_TURN = 6;

/** One pass over a project's pull requests, under its lease. It knows which of them are worth a look. */
export class Pass {
  private readonly checks = new Map<string, Promise<CommitCheck[]>>();

  constructor(
    readonly project: Project,
    readonly tracker: Tracker,
    readonly forge: Forge,
    /** Aborts when the lease is lost. */
    readonly signal: AbortSignal,
    /** Each look puts its pull request back here, so that the next sees the turns as they are. */
    readonly pulls: Map<string, WatchedPull>,
    public pauses: Pause[],
  ) {}

  /** A commit's checks are read once in a pass, however many pull requests have it as their base. */
  checksOf(sha: string | null | undefined): Promise<CommitCheck[]> {
    if (!sha) return Promise.resolve([]);
    const checks = this.checks.get(sha) ?? this.forge.checksOf(sha).then((found) => found.checks);
    this.checks.set(sha, checks);
    return checks;
  }

  async digestOfBase(sha: string | null): Promise<string> {
    return digestOf([sha, (await this.checksOf(sha)).map(({ id, status }) => `${id} ${status}`).sort()]);
  }

  turnsFor({ id, baseBranch }: Pick<WatchedPull, 'id' | 'baseBranch'>): Turns {
    const now = Date.now();
    const others = [...this.pulls.values()].filter((other) => other.id !== id && other.baseBranch === baseBranch);
    const isTaken = (turn: 'merge' | 'conflict') =>
      others.some(({ memory, failures }) => failures < FAILURES_THAT_END_A_TURN && isTurnHeld(memory.turns[turn], now));
    return {
      isMergeTaken: isTaken('merge'),
      isConflictTaken: isTaken('conflict'),
      brokenBy: others.find(({ need }) => need === 'broke-base')?.ref ?? null,
    };
  }

  obstacleTo({ follow, agentProfile, routeId, otherRunId }: WatchedPull): string | null {
    if (!follow)
      return 'Its route is removed or switched off, or no longer has "follow". It goes on when the route is back.';
    const [pause] = pausesOn(this.pauses, agentProfile, routeId);
    if (pause) return `Waiting, since ${describePause(pause).replace(/\.$/, '')}.`;
    return otherRunId && `Waiting for run ${otherRunId}, which is at work on it or on its item.`;
  }

  /** A digest of all that bears on the decision and is known without the forge. */
  surroundingsOf(pull: WatchedPull, awaited: Awaited | null): string {
    const { follow, isItemClosed, isItemGone, workStanding } = pull;
    const turns = awaited && awaited !== 'base' ? this.turnsFor(pull) : undefined;
    const turn =
      turns &&
      (awaited === 'merge-turn' ? (turns.brokenBy ?? turns.isMergeTaken) : turns.isMergeTaken || turns.isConflictTaken);
    return digestOf([follow, isItemClosed, isItemGone, workStanding, this.obstacleTo(pull), turn]);
  }

  /** `summary` is undefined when this pass reads none, and null when the forge does not have the pull request. */
  async needsLook(pull: WatchedPull, summary: PullSummary | null | undefined): Promise<boolean> {
    const { lastLook, isConflicting } = pull.memory;
    if (pull.isDue || pull.failures) return pull.isDue;
    if (!lastLook || summary === null || lastLook.surroundings !== this.surroundingsOf(pull, lastLook.awaited))
      return true;
    if (!summary) return false;
    const { fingerprint, mergeability, baseSha } = summary;
    if (fingerprint !== lastLook.fingerprint) return true;
    if (mergeability !== 'unknown' && (mergeability === 'conflicting') !== isConflicting) return true;
    // A push to a base costs a look only for those that wait for that base.
    return lastLook.awaited === 'base' && lastLook.base !== (await this.digestOfBase(baseSha));
  }
}
