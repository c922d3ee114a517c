import type { CoderLaunch, CoderWork } from '#simulators';

export const SOURCE = 'shipping.cjs';

export const ISSUE = {
  title: 'Ship orders of 50.00 or more for free',
  body: 'Smaller orders still pay the fee.',
  labels: ['agent'],
};

export const REVIEW_COMMENT = 'Please give 5000 a name.';

const source = (lines: string[], before = '') =>
  `${before}/** What shipping costs, in cents. */\nexports.shipping = (total) => {\n${lines.map((line) => `  ${line}\n`).join('')}};\n`;

const testOf = (name: string, assertion: string) => `const assert = require('node:assert');
const { test } = require('node:test');
const { shipping } = require('./${SOURCE}');

test('${name}', () => ${assertion});
`;

export const FIRST_FILES = {
  [SOURCE]: source(['return 490;']),
  'fee.test.cjs': testOf('a small order pays a fee', 'assert.ok(shipping(1000) > 0)'),
};

/** A colleague changes the very line that the pull request changes. */
export const COLLEAGUES_CHANGE = { message: 'Raise the fee to 5.90', files: { [SOURCE]: source(['return 590;']) } };

/** The repository's CI has this rule, and its gates do not. Returns the complaint, if there is one. */
export function lint(text: string): string | undefined {
  const line = text.split('\n').findIndex((code) => code.includes('console.')) + 1;
  return line ? `${SOURCE}:${line}  Unexpected console statement  no-console` : undefined;
}

const FREE = 'return total >= 5000 ? 0 : 490;';
const named = (fee: number) => source([`return total >= FREE_FROM ? 0 : ${fee};`], 'const FREE_FROM = 5000;\n\n');

const FIRST_TRY: CoderWork = {
  subject: ISSUE.title,
  files: {
    [SOURCE]: source(["console.log('total', total);", FREE]),
    'free.test.cjs': testOf('an order of 50.00 ships for free', 'assert.equal(shipping(5000), 0)'),
  },
  answer: 'PARALLAX_SUMMARY: Orders of 50.00 or more ship for free, and a test covers that.',
  costUsd: 0.31,
};

/** By the words that a round's prompt must hold. So the agent mends only what Parallax has really told it. */
const REPAIRS: Record<string, CoderWork> = {
  'no-console': {
    subject: 'Remove a debugging line',
    files: { [SOURCE]: source([FREE]) },
    answer: 'PARALLAX_SUMMARY: I had left a console.log in. It is gone.',
    costUsd: 0.06,
  },
  [REVIEW_COMMENT]: {
    subject: 'Name the total from which shipping is free',
    files: { [SOURCE]: named(490) },
    answer: 'THREAD 1: It is FREE_FROM now.\n\nPARALLAX_SUMMARY: The limit has a name.',
    costUsd: 0.08,
  },
  [`Expect conflicts in ${SOURCE}`]: {
    subject: 'Merge main, and keep its new fee',
    files: { [SOURCE]: named(590) },
    answer: 'PARALLAX_SUMMARY: Merged main. Small orders pay its new fee of 5.90.',
    costUsd: 0.11,
  },
};

export const workFor = ({ prompt }: CoderLaunch): CoderWork =>
  Object.entries(REPAIRS).find(([words]) => prompt.includes(words))?.[1] ?? FIRST_TRY;
