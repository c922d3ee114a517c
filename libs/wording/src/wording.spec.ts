import { TRIGGER_TYPES } from '#rules';
import { agentStatusOf, formatDuration, runStatusOf, sourceOf, TRIGGER_NAMES } from '#wording';

it('names every type of trigger', () => {
  expect(Object.keys(TRIGGER_NAMES).sort()).toEqual([...TRIGGER_TYPES].sort());
});

it('gives a duration in its largest units', () => {
  const durations = [-5, 0, 250, 59_999, 252_000, 3_725_000, 400 * 86_400_000].map((ms) => formatDuration(ms));
  expect(durations).toEqual(['0s', '0s', '250ms', '59s', '4m 12s', '1h 2m', '400d']);
});

it('does not call an unknown provider a webhook', () => {
  expect(sourceOf({ provider: 'webhook', filters: {} })).toBe('signed webhooks');
  expect(sourceOf({ provider: 'gitea', filters: { owner: 'acme', repo: 'shop' } })).toBe('acme/shop');
  expect(sourceOf({ provider: 'jira', filters: {} })).toBe('jira');
});

it('tells a wait and a check from work', () => {
  expect(agentStatusOf({ status: 'busy', runIsQueued: true })).toBe('waiting');
  expect(agentStatusOf({ status: 'busy', runIsQueued: false })).toBe('busy');
  expect(agentStatusOf({ status: 'resting', runIsQueued: true })).toBe('resting');
  expect(runStatusOf({ status: 'running', isBeingChecked: true })).toBe('checking');
  expect(runStatusOf({ status: 'queued', startedAt: '2030-01-01T00:00:00Z' })).toBe('waiting');
  expect(runStatusOf({ status: 'queued', startedAt: null })).toBe('queued');
});
