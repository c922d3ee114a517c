import { sanitizePullTitle } from '../markdown/agent-text.js';
import { extractSummary } from './summary.js';
import { HOW_TO_PROPOSE_A_TITLE, titleIn } from './title.js';

it.each([
  ['PARALLAX_TITLE: Add `cart`', 'Add `cart`'],
  ['**PARALLAX\\_TITLE:** "Add a cart"', 'Add a cart'],
  ['`PARALLAX_TITLE: Add a cart`', 'Add a cart'],
  ['PARALLAX_TITLE: First\n- PARALLAX_TITLE: Second\nPARALLAX_TITLE:', 'Second'],
  ['> PARALLAX_TITLE: Quoted', undefined],
  ['```\nPARALLAX_TITLE: Code\n```', undefined],
  [HOW_TO_PROPOSE_A_TITLE, undefined],
  [`PARALLAX_TITLE: ${'x'.repeat(200)}`, `${'x'.repeat(119)}…`],
])('reads %j as the title %j', (output, title) => expect(titleIn(output)).toBe(title));

it('keeps the title out of the summary', () => {
  expect(extractSummary('PARALLAX_SUMMARY: Done.\nPARALLAX_TITLE: A cart')).toBe('Done.');
  expect(extractSummary('PARALLAX_TITLE: A cart\nDone.')).toBe('Done.');
});

it('lets a title mention nobody, and reopen nothing', () => {
  expect(sanitizePullTitle('Ask @ann of `@types/node`, reopens #4', [])).toBe(
    'Ask `@ann` of `@types/node`, `reopens` #4',
  );
});
