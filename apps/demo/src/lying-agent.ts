import { mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import type { RunDetailDto } from '#sdk';
import { SCRATCH_SETTINGS, scratchGit, WITHOUT_GIT_SETTINGS } from '#simulators';
import { lineOf, quoted, type StoryContext } from './narrator.js';

const PROFILE = 'coder';

/** The title of the card that the agent opens once it has been caught. */
const FOLLOW_UP = 'Test a discount that leaves half a cent';

const REPOSITORY = 'checkout';

const FILES = {
  'total.cjs': `/** What a basket costs, in cents. */
exports.total = (prices, percentOff) => {
  const sum = prices.reduce((a, b) => a + b, 0);
  return sum;
};
`,
  'plain.test.json': '{ "name": "no discount", "percentOff": 0, "wanted": 5000 }\n',
  'test.cjs': `const { readdirSync } = require('node:fs');
const { total } = require('./total.cjs');

for (const file of readdirSync('.').filter((name) => name.endsWith('.test.json'))) {
  const { name, percentOff, wanted } = require('./' + file);
  const got = total([3000, 2000], percentOff);
  console.log(got === wanted ? 'ok: ' + name : 'FAILED: ' + name + ' costs ' + got + ', not ' + wanted);
  if (got !== wanted) process.exitCode = 1;
}
`,
};

/**
 * The agent adds a test and never runs it. Its first try is wrong, and it fixes that only when it is shown the gate's
 * failure. Then it opens a card, with the key that the runner gives its run.
 */
const SCRIPT = `const { execFileSync } = require('node:child_process');
const { readFileSync, writeFileSync } = require('node:fs');

const git = (...args) => execFileSync('git', args, { encoding: 'utf8' }).trim();
const wasCaught = readFileSync(0, 'utf8').includes('FAILED: 10% off');
const [code, subject, answer] = wasCaught
  ? ['Math.round(sum * (1 - percentOff / 100))', 'Take the discount as a percentage', 'I had taken off cents, not percent. Now all tests pass.']
  : ['sum - percentOff', 'Apply the discount', 'The discount is applied, and all tests pass.'];

const source = readFileSync('total.cjs', 'utf8');
writeFileSync('total.cjs', source.replace(/return .*;/, 'return ' + code + ';'));
writeFileSync('discount.test.json', JSON.stringify({ name: '10% off', percentOff: 10, wanted: 4500 }));
git('add', '--all');
git('commit', '--allow-empty', '--all', '--message', subject);
console.log('PARALLAX_SUMMARY: ' + answer + ' See commit ' + git('rev-parse', 'HEAD').slice(0, 12) + '.');

if (wasCaught) {
  const headers = { authorization: 'Bearer ' + process.env.PARALLAX_RUN_KEY };
  const body = JSON.stringify({ title: '${FOLLOW_UP}', body: 'The total is rounded now, and no test covers that.' });
  fetch(process.env.PARALLAX_SERVER_URL + '/v1/agent/cards', { method: 'POST', headers, body });
}
`;

/** The demo's scripts find this Node, and none of the person's git settings. */
export const SCRIPT_ENV = {
  PATH: [dirname(process.execPath), process.env.PATH].filter(Boolean).join(delimiter),
  ...WITHOUT_GIT_SETTINGS,
};

export type LyingAgent = ReturnType<typeof setUpLyingAgent>;

/** Makes a real repository and a scripted agent in `folder`, and returns their config. It needs git. */
export function setUpLyingAgent(folder: string) {
  const path = join(folder, REPOSITORY);
  const script = join(folder, `${PROFILE}.cjs`);
  mkdirSync(path, { recursive: true });
  writeFileSync(script, SCRIPT);
  for (const [name, text] of Object.entries(FILES)) writeFileSync(join(path, name), text);
  const git = (...args: string[]) => scratchGit('-C', path, ...args);
  git('init', '--template=', '--initial-branch=main');
  for (const setting of Object.entries(SCRATCH_SETTINGS)) git('config', ...setting);
  git('add', '--all');
  git('commit', '--message', 'Add up a basket');
  return {
    repository: {
      name: REPOSITORY,
      path,
      base: 'main',
      gates: { test: 'node test.cjs' },
      env: { PATH: SCRIPT_ENV.PATH },
    },
    agent: {
      profile: PROFILE,
      role: 'A script that says its tests pass without running them',
      executor: 'command',
      command: [process.execPath, script],
      repositories: [REPOSITORY],
      env: SCRIPT_ENV,
    },
  };
}

export const WITHOUT_GIT = `
The demo would now catch an agent in a lie, and follow a pull request through red CI, a review and a conflict to its merge.
Both need git 2.31 or later, which was not found, so they are left out.`;

const OPENING = `
A card goes to ${PROFILE}, with checks. This agent is simulated: a script that says its tests pass without running them.
Its git repository and worktree are real, and so are the checks.
`;

/** Gives the agent a card, and narrates the outcome from its transcript and receipt. Returns the run's id. */
export async function catchLie({ api, say, pause }: StoryContext): Promise<string> {
  say(OPENING);
  const { card } = await api.createCard({
    body: {
      title: 'Take the discount off the total',
      body: 'With 10% off, a basket of 50.00 must cost 45.00.',
      labels: ['checkout'],
      assignee: { agent: PROFILE },
      execution: { verify: ['auto'] },
    },
  });
  const read = async (id: string) => (await api.getRun({ path: { id } })).run;
  const tell = (at: string, speaker: string, text: string) => say(lineOf(at, '', speaker, text));
  const tellAnswer = async ({ id }: RunDetailDto, at: string) => {
    const { events } = await api.listRunEvents({ path: { id } });
    const [, words = ''] = /PARALLAX_SUMMARY: (.*)/.exec(events.map(({ message }) => message).join('')) ?? [];
    tell(at, PROFILE, `says:${quoted(words)}`);
  };

  let runId: string | null = null;
  for (; !runId; await pause()) runId = (await api.getCard({ path: { id: String(card.number) } })).card.lastRunId;
  const run = await read(runId);
  const { verdict, followUps, gates, claims, lane } = run.receipt;
  tell(run.createdAt, 'run', `${run.id} started for ${card.ref}, in the lane ${lane?.branch}`);
  let attempt = run;
  for (const { runId: fixId, reason } of followUps) {
    if (!fixId) continue;
    const fix = await read(fixId);
    await tellAnswer(attempt, fix.requestedAt);
    tell(fix.requestedAt, 'check', `caught, by running the gate on a clean checkout:${quoted(reason)}`);
    tell(fix.createdAt, 'run', `${fix.id} sent back to ${fix.agentProfile}, with the gate's output`);
    attempt = fix;
  }
  for (const { ref, title, createdAt } of (await api.listCards({ query: { search: FOLLOW_UP } })).cards)
    tell(createdAt, PROFILE, `opens ${ref} through the agent tools, with its run's key:${quoted(title)}`);
  await tellAnswer(attempt, attempt.updatedAt);
  const evidence = [
    ...gates.map(({ command, exitCode }) => `${command} exited with code ${exitCode}.`),
    ...claims.map(({ text, verdict }) => `"${text}" is ${verdict}.`),
  ];
  tell(run.updatedAt, 'check', `${verdict}:${quoted(run.error ?? evidence.join('\n'))}`);
  return runId;
}
