import { SCRATCH_SETTINGS, type FaultRule } from '#simulators';
import { Dice } from '../dice.js';
import { LIMIT_SECONDS } from '../faults.js';
import type { Installation } from '../installation.js';
import { TROUBLES, troublesIn, type Change, type Trouble } from './change.js';
import type { FollowedRepository } from './followed-repository.js';

/** Each conflict moves the base, and a pull request rightly asks for a person once its base has moved ten times under it. */
const MOST_OPEN = 5;

const ALL_TROUBLES = Object.keys(TROUBLES) as Trouble[];

/** A write that following makes. It makes one that has a `trouble` only after that. */
interface Write {
  what: string;
  method: string;
  path: string | RegExp;
  trouble?: Trouble;
}

const MERGE: Write = { what: 'a merge', method: 'PUT', path: '/merge' };

/** A blind repeat of one of these would show on the forge. */
const RISKY_WRITES: Write[] = [
  { what: 'opening a pull request', method: 'POST', path: '/pulls' },
  { what: "a pull request's comment", method: 'POST', path: '/comments' },
  { what: 'an answer in a thread', method: 'POST', path: '/replies', trouble: 'review' },
  MERGE,
];

const WRITES: Write[] = [
  ...RISKY_WRITES,
  { what: 'editing the status comment', method: 'PATCH', path: /\/comments\/\d+$/ },
  { what: 'a rerun of a check', method: 'POST', path: '/rerun-failed-jobs', trouble: 'red' },
  { what: 'a request for a review', method: 'POST', path: '/requested_reviewers', trouble: 'review' },
  { what: 'deleting a branch', method: 'DELETE', path: /\/git\/refs\// },
];

const OTHER_FAULTS: [name: string, rule: FaultRule][] = [
  ['GitHub answers 5xx to a merge', { method: 'PUT', path: '/merge', status: 502 }],
  ['GitHub answers 5xx to a read of a pull request', { path: '/graphql', status: 502, times: 2 }],
  ['GitHub hangs on a merge', { method: 'PUT', path: '/merge', hang: true }],
];

/** A kill at a chance instant seldom hits these. `count` says how often the moment has come. */
interface Moment {
  victim: 'server' | 'runner';
  when: string;
  count: (followed: FollowedRepository) => number;
}

const pullsIn = ({ changes }: FollowedRepository) => changes.flatMap(({ pulls }) => pulls);

const MOMENTS: Moment[] = [
  { victim: 'server', when: 'as a merge lands', count: (all) => pullsIn(all).filter(({ merged }) => merged).length },
  {
    victim: 'runner',
    when: 'during a round',
    count: ({ changes }) =>
      changes.flatMap((change) => change.launches.filter((launch) => troublesIn(change, launch).length)).length,
  },
  { victim: 'server', when: 'as a pull request opens', count: (all) => pullsIn(all).length },
  {
    victim: 'server',
    when: 'as an answer lands in a thread',
    count: (all) => pullsIn(all).flatMap(({ threads }) => threads.flatMap(({ comments }) => comments.slice(1))).length,
  },
  {
    victim: 'runner',
    when: 'as a push lands',
    count: ({ repo }) =>
      [...repo.git.commits.values()].filter(({ committer }) => committer === SCRATCH_SETTINGS['user.name']).length,
  },
];

/** Opens the changes, and chooses their troubles, faults and kills. The first change gets every trouble, and loses the reply to every risky write. */
export class PullRequestDrill {
  private readonly dice: Dice;
  private readonly moments;
  private readonly writes;
  private readonly otherFaults;
  private readonly injected: [name: string, fault: { hits: number }][] = [];
  /** These are to lose the reply to the merge that lands, and not to the one that the race spoils. */
  private readonly awaitingRace = new Set<Change>();
  private readonly aimed = new Set<{ moment: Moment; countBefore: number }>();

  constructor(
    private readonly followed: FollowedRepository,
    private readonly installation: Installation,
    seed: string,
    private readonly mayKill: boolean,
  ) {
    const { github, repo } = followed;
    let renames = 0;
    this.dice = new Dice(`${seed} pull requests`);
    this.writes = this.dice.deal(WRITES);
    this.moments = this.dice.deal(MOMENTS);
    this.otherFaults = this.dice.deal([
      ...OTHER_FAULTS.map(
        ([name, rule]) =>
          () =>
            void this.injected.push([name, github.faults.add(rule)]),
      ),
      () => {
        github.exhaustQuota({ resetInSeconds: LIMIT_SECONDS });
        this.note('GitHub limits the rate');
      },
      () => {
        repo.rename(repo.owner, `pulls-${++renames}`);
        this.note('the repository is renamed');
      },
    ]);
  }

  get opened(): number {
    return this.followed.changes.length;
  }

  get ended(): number {
    return this.followed.changes.filter((change) => this.followed.hasEnded(change)).length;
  }

  get hasRoom(): boolean {
    return this.opened - this.ended < MOST_OPEN;
  }

  /** Grows with each push, merge and end. */
  get progress(): number {
    return this.followed.repo.git.activity.length + this.ended;
  }

  /** How often each trouble, fault and aimed kill really happened. */
  get happenings(): [name: string, count: number][] {
    const troubles = this.followed.changes.flatMap(({ met }) => [...met]);
    return [
      ...troubles.map((trouble): [string, number] => [TROUBLES[trouble], 1]),
      ...this.injected.map(([name, { hits }]): [string, number] => [name, hits]),
    ];
  }

  openNext(): void {
    const { dice, followed } = this;
    const isFirst = this.opened === 0;
    // Parallax waits out GitHub's own time limit after a lost reply, so each one adds ten seconds to the drill.
    const writes = isFirst ? RISKY_WRITES : [this.writes.next().value];
    const troubles = ALL_TROUBLES.filter(
      (trouble) => isFirst || dice.chance(50) || writes.some((write) => write.trouble === trouble),
    );
    const change = followed.open(troubles);
    this.otherFaults.next().value();
    for (const write of writes) {
      if (write === MERGE && troubles.includes('race')) this.awaitingRace.add(change);
      else this.loseReplyTo(write);
    }
    const moments = isFirst ? MOMENTS.slice(0, 2) : [this.moments.next().value];
    for (const moment of this.mayKill ? moments : []) this.aimed.add({ moment, countBefore: moment.count(followed) });
  }

  /** Lets the people act, and makes the kills whose moment has come. It kills every server or runner, since any may be the one at work. */
  async tick(): Promise<void> {
    const { followed, installation } = this;
    followed.playPeople();
    for (const change of this.awaitingRace)
      if (change.met.has('race') && this.awaitingRace.delete(change)) this.loseReplyTo(MERGE);
    for (const aim of this.aimed) {
      const { victim, when, count } = aim.moment;
      if (count(followed) === aim.countBefore) continue;
      this.aimed.delete(aim);
      await Promise.all(installation.processes.filter(({ name }) => name.startsWith(victim)).map((one) => one.kill()));
      this.note(`the ${victim}s are killed ${when}`);
    }
  }

  private loseReplyTo({ what, method, path }: Write): void {
    const fault = this.followed.github.faults.add({ method, path, loseReply: true });
    this.injected.push([`GitHub loses the reply to ${what}`, fault]);
  }

  private note(name: string): void {
    this.injected.push([name, { hits: 1 }]);
  }
}
