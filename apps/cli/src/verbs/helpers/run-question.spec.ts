import { gateNeed, questionNeed } from '../../tui/needs.js';
import { questionOf } from './run-question.js';

const HIDDEN = 'ls\u200B -l\u{E0041}\u2060';
const SPELLED = 'ls\\u{200b} -l\\u{e0041}\\u{2060}';
const asked = {
  id: 'a',
  command: HIDDEN,
  description: HIDDEN,
  choices: ['once'],
  expiresAt: new Date(0).toISOString(),
};

it('spells out invisible characters in all that the CLI and the terminal UI show for approval', () => {
  expect(questionOf({}, { approvalDetail: asked })).toBe(`${SPELLED}: ${SPELLED} (time is up)`);
  const bodiesOf = ({ passages }) => passages.map(({ body }) => body).filter(Boolean);
  expect(bodiesOf(questionNeed({ title: HIDDEN }, asked))).toEqual([SPELLED, SPELLED, SPELLED]);
  expect(bodiesOf(gateNeed({ title: HIDDEN, shown: HIDDEN }))).toEqual([SPELLED, SPELLED]);
});
