import { setTimeout as sleep } from 'node:timers/promises';
import { fillTemplate } from '#rules';
import type { Parallax } from '#sdk';
import type { GithubPull, GithubRepo, HermesRun } from '#simulators';

const STEP_MS = 400;

/** Stands for a pull request's URL. The steps that build are verified, so they must name one. */
const PULL = '<pull>';

export const WORKFLOW_AGENTS = [
  { profile: 'builder', role: 'Plans and builds, in workflows', githubLogin: 'builder-bot' },
  { profile: 'judge', role: "Checks the builder's work", githubLogin: 'judge-bot' },
];

/** The input of each template's one run. */
const TASKS: Record<string, string> = {
  'build-judge-fix': 'Let customers download an invoice as a PDF',
  'plan-approve-implement': 'Move the sessions from cookies to the database',
};

const PLAN = `1. Add a \`sessions\` table, in \`migrations/sessions.sql\`.
2. Write to both stores and read from the table first, in \`src/auth/session.ts\`.
3. Stop writing cookies after 30 days, when the last has expired.

**Risk:** one more query on every request. The load test must stay under 50 ms.

PARALLAX_SUMMARY: A plan in three steps, which signs nobody out.`;

/** The first entry whose words are in the prompt is used. Only the fixed work passes, so the run loops once. */
const REPLIES: [inPrompt: string, answer: string][] = [
  ['Plan this work', PLAN],
  ['Carry out this plan', `PARALLAX_SUMMARY: The approved plan is carried out in ${PULL}. The tests pass.`],
  ['A refund now', 'I ran the tests and read three invoices.\n\nPARALLAX_SUMMARY: PASS. Refunds and totals are right.'],
  ['Do not take its word', 'See `src/invoices/lines.ts`.\n\nPARALLAX_SUMMARY: FAIL. A refunded line is still charged.'],
  ['is taken again', `PARALLAX_SUMMARY: A refund now has a line of its own, and a test: ${PULL}`],
  ['Do this work', `PARALLAX_SUMMARY: The work is in ${PULL}. The tests pass.`],
];

/** Saves each ready workflow and starts it once. None has a trigger, so nothing starts another. */
export async function startWorkflows(api: Parallax): Promise<void> {
  for (const { id, workflow } of (await api.listWorkflowTemplates()).templates) {
    const body = fillTemplate({ route: workflow }, { AGENT_PROFILE: 'builder', JUDGE_PROFILE: 'judge' });
    await api.saveWorkflow({ body });
    if (TASKS[id]) await api.startWorkflow({ path: { id }, body: { input: TASKS[id] } });
  }
}

type OpenPull = (run: HermesRun) => string;

/** Each task gets one pull request, whose checks pass. A later round pushes to it. Returns its URL. */
export function pullOpener(repo: GithubRepo, githubUrl: string): OpenPull {
  const pulls = new Map<string, GithubPull>();
  return ({ prompt, profile }) => {
    const title = Object.values(TASKS).find((task) => prompt.includes(task)) ?? 'Work from a workflow';
    const by = `${profile}-bot`;
    pulls.get(title)?.push(by);
    const pull = pulls.get(title) ?? repo.openPull({ title, by });
    pulls.set(title, pull);
    pull.check({ name: 'ci', conclusion: 'success' });
    return `${githubUrl}/${repo.fullName}/pull/${pull.number}`;
  };
}

/** Undefined for a run that is not a step of these workflows. */
export function playWorkflowStep(run: HermesRun, openPull: OpenPull): Promise<void> | undefined {
  const isOurs = WORKFLOW_AGENTS.some(({ profile }) => profile === run.profile);
  const [, answer] = (isOurs && REPLIES.find(([words]) => run.prompt.includes(words))) || [];
  const text = answer?.replace(PULL, () => openPull(run));
  return text ? work(run, text) : undefined;
}

async function work(run: HermesRun, answer: string): Promise<void> {
  for (const command of ['git status', 'npm test']) {
    run.useTool('terminal', command);
    await sleep(STEP_MS);
  }
  run.say(answer);
  run.complete(answer, {
    usage: { input_tokens: 6000 + run.prompt.length, output_tokens: answer.length },
    costUsd: 0.03,
  });
}
