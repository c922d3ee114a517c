import { Isolation } from '#runner/processes';
import { promptProblem } from './prompt-needs.js';

const PROMPT = 'Run git fetch, and then `gh issue view 1`.';
const TOKEN = { env: { GH_TOKEN: 'dummy' } };

it.each([
  [{}, false, 'hides your login'],
  [{ executor: 'command', repositories: ['shop'] }, false, 'hides your login'],
  [{ isolation: { read: ['~/.npmrc'] } }, false, 'hides your login'],
  [TOKEN, true, 'keeps coder from GitHub'],
  [{ ...TOKEN, executor: 'codex', network: false }, false, 'has no network'],
  [{ executor: 'codex', isolation: 'none' }, false, 'has no network'],
  [TOKEN, false, undefined],
  [{ ...TOKEN, executor: 'codex' }, false, undefined],
  [{ ...TOKEN, isolation: { hosts: ['api.github.com'] } }, true, undefined],
  [{ isolation: { read: ['~/.config/gh'] } }, false, undefined],
  [{ isolation: 'none' }, true, undefined],
  [{ executor: 'command' }, true, undefined],
  [{ executor: 'hermes' }, true, undefined],
])("judges whether %j can use gh (a stranger's work: %s)", (fields, isUntrusted, problem) => {
  const agent = { profile: 'coder', executor: 'claude', ...fields };
  const isolation = new Isolation('/nowhere');
  expect(promptProblem(agent, PROMPT, isolation, isUntrusted)?.problem).toEqual(
    problem && expect.stringContaining(problem),
  );
  expect(promptProblem(agent, 'Mend the high tide.', isolation, isUntrusted)).toBeUndefined();
});
