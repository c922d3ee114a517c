import { foldCard } from './card.js';
import { isHeldToChecks, lacksEvidence } from './evidence.js';

const cardAfter = (verify, ...changes) =>
  foldCard(
    [['opened', { column: 'todo', standing: null, execution: { verify } }], ...changes.flat()].map(
      ([type, data], id) => ({ id, type: `card.${type}`, data }),
    ),
  );
const round = (verdict) => [
  ['started', { runId: 'run' }],
  ['finished', { to: 'review', verdict, status: verdict === 'failed' ? 'failed' : 'completed', lane: {} }],
];
const checks = (...verify) => [['edited', { execution: { verify } }]];
const moved = (to) => [['moved', { to }]];
const sentBack = [['sent_back', { body: 'More' }]];

it.each([
  ['a failed check is removed', true, [round('failed'), checks()]],
  ['weaker checks pass', true, [round('failed'), checks('diff'), round('verified')]],
  ['stronger checks pass', false, [round('failed'), checks('auto'), round('verified')]],
  ['a check is removed before any round', false, [checks()]],
  ['a passed check is removed', false, [round('verified'), checks()]],
  ['it is sent back', true, [round('verified'), sentBack]],
  [
    'it gains a check while done, and is reopened',
    true,
    [round('verified'), moved('done'), checks('auto'), moved('review')],
  ],
])('when %s, a card lacks evidence: %s', (_, lacks, changes) =>
  expect(lacksEvidence(cardAfter(['gates'], ...changes))).toBe(lacks),
);

it('owes a commit after feedback until a round has made one', () => {
  const failed = [round('verified'), sentBack, round('failed')];
  expect(cardAfter(['gates'], ...failed).owesCommit).toBe(true);
  expect(cardAfter(['gates'], ...failed, round('verified')).owesCommit).toBe(false);
});

it('shows a done card as it was when it gains a check', () => {
  expect(isHeldToChecks(cardAfter([], moved('done'), checks('auto')))).toBe(false);
  expect(cardAfter(['gates'], round('verified'), moved('done'), checks('auto')).verdict).toBe('verified');
});

it('does not call a card verified, and so fit to integrate, by weaker checks than it failed', () =>
  expect(cardAfter(['gates'], round('failed'), checks('diff'), round('verified')).verdict).toBeNull());

it("keeps what became of a card's lane until the lane has a new commit", () => {
  const roundAt = (commit) => [['finished', { to: 'review', status: 'completed', lane: { commit } }]];
  const integrated = (status) => [['integrated', { status, runId: status }]];
  const merged = [roundAt('a'), integrated('conflict'), integrated('merged'), integrated('not_reached'), roundAt('a')];
  expect(cardAfter([], ...merged).integration).toEqual({ status: 'merged', runId: 'merged' });
  expect(cardAfter([], ...merged, roundAt('b')).integration).toBeNull();
});
