import { followSettingsOf } from '#rules';
import { decide } from './decide.js';
import { newMemory } from './memory.js';
import { noteDecision, noteResumed, noteSnapshot } from './remember.js';
import { isEndingShown, noteWorkEnded } from './work-ended.js';

const [START, MINUTE] = [1e12, 60_000];
let ids = 0;

const check = (status, fields = {}) => ({
  id: `c${++ids}`,
  name: 'test',
  status,
  isCancelled: false,
  canRerun: false,
  ...fields,
});
const comment = (author, fields = {}) => ({
  id: `${++ids}`,
  author,
  isBot: false,
  body: `Words ${ids}`,
  url: `https://forge/${ids}`,
  ownKey: null,
  createdAt: new Date(START + ids * 1000),
  updatedAt: new Date(START + ids * 1000),
  ...fields,
});
const thread = (...comments) => ({ id: `t${++ids}`, path: 'app.txt', line: 1, isResolved: false, comments });
const review = (author, verdict, commitSha = 'h1') => ({ ...comment(author), verdict, commitSha });
const checks = (...list) => ({ checks: { checks: list, unreadable: [] } });

/** A green pull request that Parallax has just opened, on a route that merges it. */
class Story {
  constructor(follow = {}) {
    const memory = Object.assign(newMemory('h1', START), { vouchedHeads: ['h1'], gatedHead: 'h1' });
    this.seen = {
      now: START,
      settings: followSettingsOf({ merge: 'green', settleSeconds: 0, rerunSeconds: 0, ...follow }),
      trusted: ['ada', 'bob', 'runner'],
      agentLogin: null,
      memory,
      rounds: [],
      flakes: [],
      turns: { isMergeTaken: false, isConflictTaken: false, brokenBy: null },
      base: { atTip: [], before: [], atMerge: [] },
      itemEnding: null,
      obstacle: null,
      progress: null,
      canRerun: true,
      agentPushes: false,
      pull: {
        state: 'open',
        author: 'runner',
        headSha: 'h1',
        headTip: 'h1',
        baseBranch: 'main',
        baseSha: 'b1',
        behindBy: 0,
        mergeability: 'clean',
        mayPush: true,
        isFork: false,
        isDraft: false,
        mergeQueue: null,
        merge: null,
        files: [],
        missingChecks: [],
        reviews: [],
        threads: [],
        comments: [],
        ...checks(check('passed')),
        commits: [{ sha: 'h1', parents: ['b1'], pushedBy: 'runner' }],
      },
    };
  }

  forge(fields) {
    Object.assign(this.seen.pull, fields);
    return this;
  }

  given(fields) {
    Object.assign(this.seen, fields);
    return this;
  }

  later(ms) {
    return this.given({ now: this.seen.now + ms });
  }

  push(pushedBy, fields = {}, otherParents = []) {
    const { commits, headSha } = this.seen.pull;
    const sha = `h${commits.length + 1}`;
    return this.forge({
      headSha: sha,
      headTip: sha,
      commits: [...commits, { sha, parents: [headSha, ...otherParents], pushedBy }],
      ...fields,
    });
  }

  /** Looks as the dispatcher does, and keeps the decision. */
  look() {
    noteSnapshot(this.seen);
    this.decision = decide(this.seen);
    this.seen.memory.work = noteDecision(this.seen, this.decision, `w${++ids}`) ?? null;
    return this;
  }

  /** The round that the next look asks for pushes a commit, after which the forge shows `fields`. */
  round(fields = {}, { unchecked = undefined, pushes = true } = {}) {
    if (!this.seen.memory.work) expect(this.look().decision.answer).toBe('repair');
    if (pushes) this.push('runner', fields);
    const lane = { isPushed: pushes, commit: this.seen.pull.headSha };
    return this.ended({ lane, unchecked, gates: [{ name: 'test', exitCode: 0 }] });
  }

  mergeCheck(exitCode, base = this.seen.pull.baseSha) {
    if (!this.seen.memory.work) expect(this.look().decision.action).toEqual({ type: 'check-merge' });
    return this.ended({ lane: { base }, gates: [{ name: 'test', exitCode }] });
  }

  ended(findings) {
    noteSnapshot(this.seen);
    noteWorkEnded(this.seen, { run: { id: 'run', status: 'completed', findings } });
    return this;
  }
}

const story = (follow = {}) => new Story(follow);
const red = (fields = {}) => checks(check('failed', fields));
const green = () => checks(check('passed'));
const CONFLICT = { mergeability: 'conflicting', behindBy: 1 };
const MERGED = { state: 'merged', merge: { sha: 'm1', by: 'ada' }, baseSha: 'm1' };
const [WAIT, REPAIR, MERGE] = ['wait', 'repair', 'merge'].map((answer) => ({ answer }));
const asks = (need) => ({ answer: 'ask', need });
const says = (words) => ({ answer: 'wait', reason: expect.stringContaining(words) });

function mergedByUs(atMerge, before = [check('passed')]) {
  const told = story()
    .look()
    .forge(MERGED)
    .given({ base: { atMerge, before, atTip: atMerge } });
  told.seen.memory.baseWatch = { since: START, reruns: [] };
  return told;
}

const unrerunnable = () => story({ rerunSeconds: undefined }).forge(red()).look();

/** The base failed the same check, and has moved on to a commit with these checks. */
const afterRedBase = (...atTip) =>
  story()
    .forge(red())
    .given({ base: { atTip: [check('failed')], before: [] } })
    .look()
    .later(60 * MINUTE)
    .forge({ behindBy: 1, baseSha: 'b2' })
    .given({ base: { atTip, before: [] } })
    .look();

it.each([
  [
    'a failure that Parallax cannot run again waits for CI to do so',
    () => unrerunnable().later(MINUTE),
    { ...says('run again'), lookIn: MINUTE },
  ],
  ['until the deadline', () => unrerunnable().later(2 * MINUTE), REPAIR],
  ['or until it has failed again', () => unrerunnable().forge(red()), REPAIR],
  [
    '8: a base whose check has yet to appear is not taken for mended',
    () => afterRedBase(),
    { ...says('fails on main too'), lookIn: 10 * MINUTE },
  ],
  ['8: until that is overdue', () => afterRedBase().later(10 * MINUTE), { answer: 'update' }],
  [
    'a merge is not blamed while the commit before it is being checked',
    () => mergedByUs([check('failed')], [check('pending')]),
    { answer: 'over', takesTurn: true, ending: { isFinal: false } },
  ],
  ['a green one is merged', () => story(), MERGE],
  [
    '`never` leaves the merge to a person',
    () => story({ merge: 'never' }).forge({ reviews: [review('ada', 'approved')] }),
    { need: 'merge' },
  ],
  [
    "a stranger's approval is none",
    () => story({ merge: 'approved' }).forge({ reviews: [review('eve', 'approved')] }),
    { need: 'review' },
  ],
  [
    'an approval does not cover a later commit',
    () =>
      story({ merge: 'approved' })
        .forge({ reviews: [review('ada', 'approved')] })
        .push('bob', green()),
    { need: 'review' },
  ],
  [
    'an approval covers our update',
    () =>
      story({ merge: 'approved' })
        .forge({ reviews: [review('ada', 'approved')], behindBy: 1, mustBeUpToDate: true })
        .look()
        .push('runner', { behindBy: 0, ...green() }, ['b1'])
        .mergeCheck(0),
    MERGE,
  ],
  ['a first failure is run again', () => story().forge(red({ canRerun: true })), { answer: 'rerun' }],
  [
    'a second failure on that commit is not',
    () =>
      story()
        .forge(red({ canRerun: true }))
        .look()
        .forge(red({ canRerun: true })),
    REPAIR,
  ],
  [
    'the gates run on the merge with a base that has moved',
    () => story().forge({ behindBy: 1, baseSha: 'b2' }),
    { action: { type: 'check-merge' } },
  ],
  [
    'and again if it moved meanwhile',
    () => story().forge({ behindBy: 1, baseSha: 'b2' }).mergeCheck(0).forge({ baseSha: 'b3' }),
    { action: { type: 'check-merge' } },
  ],
  ['gates that fail on the merge go to the agent', () => story().forge({ behindBy: 1 }).mergeCheck(1), REPAIR],
  [
    'the same check is given two rounds, and no third',
    () => story().forge(red()).round(red()).round(red()),
    asks('same-blockers'),
  ],
  [
    'a round that changed nothing is not repeated',
    () => story().forge(red()).round({}, { pushes: false }),
    asks('same-blockers'),
  ],
  [
    'a comment that the agent declined waits for a person',
    () =>
      story()
        .forge({ threads: [thread(comment('ada'))] })
        .round({}, { pushes: false }),
    { need: 'review' },
  ],
  [
    '1: the budget survives pushes and green heads',
    () => story({ maxRounds: 1 }).forge(red()).round(green()).push('ada', red()),
    asks('rounds-spent'),
  ],
  [
    "2: a bot's reviews are capped too",
    () =>
      story({ maxRounds: 1, waitFor: ['bot'], waitForSeconds: 0 })
        .forge({ threads: [thread(comment('bot'))] })
        .round({ ...green(), threads: [thread(comment('bot'))] }),
    asks('rounds-spent'),
  ],
  [
    '3: all blockers go in one round',
    () =>
      story().forge({
        ...red(),
        ...CONFLICT,
        threads: [thread(comment('ada'))],
        reviews: [review('bob', 'changes-requested')],
      }),
    { action: { blockers: { checks: [{}], threads: [{}], reviews: [{}], hasConflict: true } } },
  ],
  [
    '3: feedback waits for the checks',
    () => story().forge({ ...checks(check('pending')), threads: [thread(comment('ada'))] }),
    says('Waiting for the checks'),
  ],
  [
    '3: and for more feedback',
    () =>
      story({ settleSeconds: 30 })
        .look()
        .later(MINUTE)
        .forge({ threads: [thread(comment('ada'))] }),
    { lookIn: 30_000 },
  ],
  [
    '4: a second conflict is a new one',
    () =>
      story()
        .forge(CONFLICT)
        .round({ ...CONFLICT, baseSha: 'b2' })
        .round({ ...CONFLICT, baseSha: 'b3' }),
    REPAIR,
  ],
  [
    '5: a reviewer who is only asked starts nothing',
    () => story({ merge: 'approved' }).forge({ requestedReviewers: ['ada'], reviews: [review('ada', 'commented')] }),
    { need: 'review' },
  ],
  [
    "5: nor does a stranger's review",
    () => story().forge({ threads: [thread(comment('eve'))], reviews: [review('eve', 'changes-requested')] }),
    MERGE,
  ],
  [
    '6: an expected reviewer is waited for',
    () => story({ waitFor: ['bot'] }).forge({ reviews: [review('bot', 'commented', 'h0')] }),
    { ...says('bot'), lookIn: 30 * MINUTE },
  ],
  ['6: until the deadline', () => story({ waitFor: ['bot'] }).later(30 * MINUTE), MERGE],
  ['7: an absent check is not green', () => story().forge(checks()), says('to appear')],
  [
    '7: nor does it become so',
    () =>
      story()
        .forge(checks())
        .later(11 * MINUTE),
    asks('no-checks'),
  ],
  [
    '7: nor is a required one that is missing',
    () =>
      story()
        .forge({ missingChecks: ['e2e'] })
        .later(11 * MINUTE),
    asks('no-checks'),
  ],
  [
    'a forge that never says whether it conflicts is shown to a person',
    () =>
      story()
        .forge({ mergeability: 'unknown' })
        .look()
        .later(11 * MINUTE),
    { answer: 'wait', need: 'merge' },
  ],
  ['7: nor one that restarts', () => story().forge(checks(check('pending', { isCancelled: true }))), says('cancelled')],
  [
    '7: nor one that the token cannot read',
    () => story().forge({ checks: { ...green().checks, others: 'not-passing' } }),
    WAIT,
  ],
  [
    '7: nor one that the head before had',
    () =>
      story()
        .forge(checks(check('passed'), check('failed', { name: 'slow' })))
        .round(green()),
    says('slow'),
  ],
  [
    '8: a red base starts no round',
    () =>
      story()
        .forge(red({ canRerun: true }))
        .given({ base: { atTip: [check('failed')], before: [] } }),
    { answer: 'wait', need: 'red-base' },
  ],
  [
    '8: once it is mended, the branch is updated',
    () =>
      story()
        .forge(red())
        .given({ base: { atTip: [check('failed')], before: [] } })
        .look()
        .forge({ behindBy: 1 })
        .given({ base: { atTip: [check('passed')], before: [] } }),
    { answer: 'update' },
  ],
  [
    '9: a repair that changes a test needs a person',
    () =>
      story()
        .forge(red())
        .round(green(), { unchecked: ['tests were deleted'] }),
    asks('weakened-tests'),
  ],
  [
    '9: so does one that changes CI',
    () =>
      story()
        .forge(red())
        .round({ ...green(), files: [{ path: '.circleci/config.yml', status: 'modified', patch: '-test' }] }),
    asks('weakened-tests'),
  ],
  [
    '9: and a later push does not clear that',
    () =>
      story()
        .forge(red())
        .round(green(), { unchecked: ['tests were deleted'] })
        .push('ada'),
    asks('weakened-tests'),
  ],
  [
    '10: a branch that we may not push to is not repaired',
    () => story().forge({ ...red(), isFork: true }),
    asks('cannot-push'),
  ],
  [
    "11: a stranger's commit holds it, even below a trusted one",
    () => story().push('eve').push('ada'),
    asks('stranger-pushed'),
  ],
  ["11: or below a round's", () => story().forge(red()).look().push('eve').round(green()), asks('stranger-pushed')],
  [
    '11: an unknown pusher is waited for, and then held',
    () =>
      story()
        .push(null)
        .look()
        .later(3 * MINUTE),
    asks('stranger-pushed'),
  ],
  [
    "11: a trusted person's commit is gated like any other",
    () => story().push('ada', green()),
    { action: { type: 'check-merge' } },
  ],
  [
    '12: nothing is repaired once it is merged',
    () => story().forge({ ...red(), ...MERGED }),
    { answer: 'over', ending: { state: 'merged', isFinal: true } },
  ],
  ['12: nothing is decided on a head that lags', () => story().forge({ headTip: 'h2' }), says('latest push')],
  [
    '13: a closed item ends it',
    () => story().given({ itemEnding: 'It was closed' }),
    { answer: 'over', ending: { state: 'stopped' } },
  ],
  [
    '14: a queued merge is no merge',
    () =>
      story()
        .look()
        .forge({ mergeQueue: { isQueued: true } }),
    { ...WAIT, staysQueued: true },
  ],
  [
    '14: nor is one that the queue dropped',
    () =>
      story()
        .look()
        .forge({ mergeQueue: { isQueued: true } })
        .look()
        .forge({ mergeQueue: { isQueued: false } }),
    asks('merge-refused'),
  ],
  [
    '15: a closed one is not taken for merged, so its branch and children stay',
    () => story().look().forge({ state: 'closed' }),
    { ending: { state: 'closed' } },
  ],
  [
    '16: conflicts take turns',
    () =>
      story()
        .forge(CONFLICT)
        .given({ turns: { isConflictTaken: true } }),
    { ...WAIT, awaits: 'conflict-turn' },
  ],
  ['17: merges take turns', () => story().given({ turns: { isMergeTaken: true } }), { ...WAIT, awaits: 'merge-turn' }],
  [
    'the next merge waits for the checks of the last',
    () => mergedByUs([check('pending')]),
    { takesTurn: true, ending: { isFinal: false } },
  ],
  ['a base that turns red on our commit is offered a revert', () => mergedByUs([check('failed')]), asks('broke-base')],
  [
    'but not if it was red before',
    () => mergedByUs([check('failed')], [check('failed')]),
    { ending: { isFinal: true } },
  ],
])('%s', (_, tell, expected) => {
  expect(tell().look().decision).toMatchObject(expected);
});

it('17: gives up its turn when its merge is refused', () => {
  const told = story().look();
  const { memory } = told.seen;
  expect(memory.turns.merge).toBe(START);
  memory.head.refusal = { activity: memory.activity.key, reason: 'No.' };
  expect(told.look().decision).toMatchObject(asks('merge-refused'));
  expect(memory.turns.merge).toBeNull();
});

it("gives the agent a stranger's comment only if a trusted person replied to it or linked to it", () => {
  const [opening, late, linked, intruding] = [comment('eve'), comment('eve'), comment('eve'), comment('eve')];
  const [reply, own, more] = [comment('ada'), comment('ada'), comment('ada', { body: `As in ${linked.url}.` })];
  const threads = [thread(opening, reply, late), thread(own, intruding, linked, more)];
  const { blockers } = story().forge({ threads }).look().decision.action;
  expect(blockers.threads.map(({ comments }) => comments)).toEqual([
    [opening, reply],
    [own, linked, more],
  ]);
});

it('records a check that somebody else ran again, and that then passed, as a flake', () => {
  const told = unrerunnable().forge(green()).look();
  expect([told.decision.answer, told.seen.flakes, told.seen.rounds]).toMatchObject(['merge', [{ check: 'test' }], []]);
});

it("leaves out a stranger's comment that was edited after it was asked for, until it is asked for again", () => {
  const [opening, linked] = [comment('eve'), comment('eve')];
  const reply = comment('ada', { body: `Yes, and ${linked.url} too.` });
  for (const edited of [opening, linked]) edited.updatedAt = reply.createdAt;
  const shown = (...more) => {
    const threads = [thread(opening, reply, ...more), thread(comment('ada'), linked)];
    const { blockers } = story().forge({ threads }).look().decision.action;
    return blockers.threads.flatMap(({ comments }) => comments).filter(({ author }) => author === 'eve');
  };
  expect([shown(), shown(comment('ada'))]).toEqual([[], [opening]]);
});

it('9: judges a round only once the forge shows its push, and holds its weakened tests even if that never happens', () => {
  const told = story().forge(red()).look();
  const findings = { lane: { isPushed: true, commit: 'h2' }, unchecked: ['tests were deleted'], gates: [] };
  const isShown = () => isEndingShown(told.seen, { run: { findings, endedAt: new Date(START) } });
  expect(isShown()).toBe(false);
  told.later(5 * MINUTE);
  expect(isShown()).toBe(true);
  expect(told.ended(findings).push('runner', green()).look().decision).toMatchObject(asks('weakened-tests'));
});

it('14: waits for a merge that the forge has confirmed to show, though its item is closed already', () => {
  const told = story().look();
  told.seen.memory.merging.isConfirmed = true;
  told.forge({ baseSha: 'm1', behindBy: 2 }).given({ itemEnding: 'It was closed' });
  expect(told.look().decision).toMatchObject({ ...says('merge to show'), takesTurn: true });
  expect(told.forge(MERGED).look().decision.reason).toContain('Parallax merged it');
});

it('merges only what is green, gated and vouched for, and keeps to the budget, whatever happens', () => {
  const answers = new Set();
  for (let seed = 1; seed <= 300; seed++) {
    let state = seed * 7919;
    const roll = (sides) => (state = (state * 48_271) % 2_147_483_647) % sides;
    const pick = (...choices) => choices[roll(choices.length)];
    const told = story({
      merge: pick('never', 'approved', 'green', 'green'),
      maxRounds: roll(4),
      settleSeconds: pick(0, 30),
    });
    const { seen } = told;
    const { pull, memory, settings, rounds } = seen;
    const ci = () => pick(green(), green(), red({ canRerun: !roll(2) }), checks(check('pending')), checks());
    // What the test itself knows, apart from the memory under test.
    const truth = { gated: new Set(['h1 b1']), isTainted: false, isWeakened: false, budget: settings.maxRounds };
    const events = [
      () => told.forge(ci()),
      () => told.forge(green()),
      () => told.later(pick(10_000, 11 * MINUTE)),
      () => told.push('ada', ci()),
      () => roll(3) || ((truth.isTainted = true), told.push('eve', ci())),
      () =>
        told.forge({
          baseSha: `b${++ids}`,
          behindBy: 1,
          mergeability: pick('clean', 'clean', 'conflicting', 'unknown'),
        }),
      () => told.forge({ mustBeUpToDate: !roll(2) }),
      () => pull.threads.push(thread(comment(pick('ada', 'eve')))),
      () =>
        pull.reviews.push(review(pick('ada', 'eve'), pick('approved', 'approved', 'changes-requested'), pull.headSha)),
      () => roll(8) || told.given({ itemEnding: 'It was closed' }),
    ];
    for (let step = 0; step < 40; step++) {
      pick(...events)();
      noteSnapshot(seen);
      const before = structuredClone(seen);
      const { answer, reason, need, action } = decide(seen);
      expect(seen, `seed ${seed}`).toEqual(before);
      expect(reason).toMatch(/^\S.*\.$/);
      answers.add(answer);
      told.look();
      if (answer === 'over') break;
      if (answer === 'merge') {
        const lastVerdict = pull.reviews.findLast(({ author }) => author === 'ada')?.verdict;
        expect(
          {
            policy: settings.merge === 'green' || (settings.merge === 'approved' && lastVerdict === 'approved'),
            objection: lastVerdict !== 'changes-requested',
            checks: pull.checks.checks.length > 0 && pull.checks.checks.every(({ status }) => status === 'passed'),
            gates: truth.gated.has(`${pull.headSha} ${pull.baseSha}`),
            clean: pull.mergeability === 'clean' && !truth.isTainted && !truth.isWeakened && !seen.itemEnding,
          },
          `seed ${seed}`,
        ).toEqual({ policy: true, objection: true, checks: true, gates: true, clean: true });
        break;
      }
      if (answer === 'repair') {
        expect([rounds.length <= truth.budget, truth.isTainted], `seed ${seed}`).toEqual([true, false]);
        truth.isWeakened = !roll(6);
        const merged =
          action.blockers.hasConflict || action.blockers.mergeCheck ? { behindBy: 0, mergeability: 'clean' } : {};
        told.round({ ...ci(), ...merged }, { unchecked: truth.isWeakened ? ['A test went.'] : undefined });
        if (!pull.behindBy) truth.gated.add(`${pull.headSha} ${pull.baseSha}`);
      } else if (action?.type === 'check-merge') {
        const exitCode = pick(0, 0, 1);
        told.mergeCheck(exitCode);
        if (!exitCode) truth.gated.add(`${pull.headSha} ${pull.baseSha}`);
      } else if (answer === 'update') told.push('runner', { behindBy: 0, ...ci() }, [pull.baseSha]);
      else if (['stranger-pushed', 'weakened-tests', 'rounds-spent'].includes(need) && !roll(2)) {
        noteResumed({ memory, rounds }, need);
        if (need === 'rounds-spent') truth.budget = rounds.length + settings.maxRounds;
        else Object.assign(truth, { isTainted: false, isWeakened: false });
      }
    }
  }
  expect([...answers].sort()).toEqual(['ask', 'merge', 'over', 'repair', 'rerun', 'update', 'wait']);
});
