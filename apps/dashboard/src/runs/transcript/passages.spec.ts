import { appendEntries } from './passages.js';

let position = 0;
const entry = (kind, message, groupId = null) => ({ kind, message, groupId, title: null, position: ++position });
const said = (message) => entry('agent_message', message);
const textsOf = (entries) =>
  appendEntries([], entries).map(({ message, result }) => (result ? [message, result.message] : [message]));

it('joins the pieces of a message, but not across something else', () => {
  expect(textsOf([said('Hel'), said('lo'), entry('warning', 'Slow'), said('Bye')])).toEqual([
    ['Hello'],
    ['Slow'],
    ['Bye'],
  ]);
});

it('gives each of two overlapping tool calls its own ending', () => {
  const call = (message, id) => entry('command', message, id);
  expect(
    textsOf([call('ls', 'a'), call('pwd', 'b'), call('/srv', 'b'), call('src', 'a'), call('stderr', null)]),
  ).toEqual([['ls', 'src'], ['pwd', '/srv'], ['stderr']]);
});

it('cuts a long message at a line break outside code, and loses nothing', () => {
  const long = 'x'.repeat(7000);
  const pieces = [`\`\`\`\n${long}\n`, '```\n', 'After'];
  expect(textsOf(pieces.map(said))).toEqual([[pieces[0] + pieces[1]], ['After']]);
});

it('keeps the passages that did not change, so that they are not drawn again', () => {
  const earlier = appendEntries([], [entry('lifecycle', 'Started'), said('One')]);
  const later = appendEntries(earlier, [said(' more')]);
  expect(later[0]).toBe(earlier[0]);
  expect([earlier[1].message, later[1].message]).toEqual(['One', 'One more']);
});
