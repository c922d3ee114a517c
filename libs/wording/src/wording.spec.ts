import { TRIGGER_TYPES } from '#rules';
import { agentStatusOf, runStatusOf, TRIGGER_NAMES } from '#wording';

it('names every type of trigger', () => {
  expect(Object.keys(TRIGGER_NAMES).sort()).toEqual([...TRIGGER_TYPES].sort());
});

it('tells a wait and a check from work', () => {
  expect(agentStatusOf({ status: 'busy', runIsQueued: true })).toBe('waiting');
  expect(agentStatusOf({ status: 'busy', runIsQueued: false })).toBe('busy');
  expect(agentStatusOf({ status: 'resting', runIsQueued: true })).toBe('resting');
  expect(runStatusOf({ status: 'running', isBeingChecked: true })).toBe('checking');
  expect(runStatusOf({ status: 'queued', startedAt: '2030-01-01T00:00:00Z' })).toBe('waiting');
  expect(runStatusOf({ status: 'queued', startedAt: null })).toBe('queued');
});
