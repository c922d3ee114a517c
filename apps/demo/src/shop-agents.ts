import { setTimeout as sleep } from 'node:timers/promises';
import type { GithubItem, GithubRepo, HermesBehaviour, HermesRun } from '#simulators';
import { CARD_ANSWERS } from './cards.js';
import { answerInRoom } from './room.js';
import { ISSUES, QUESTION, UNCLEAR_ISSUE } from './shop.js';

/** Slow enough to read along. */
const STEP_MS = 900;

const UNKNOWN_ISSUE = { file: 'src/app.ts', finding: 'Reproduced on the main branch. It looks like a small fix.' };

const summary = (text: string) => `PARALLAX_SUMMARY: ${text}`;

async function useTools(run: HermesRun, calls: [tool: string, input: string][]): Promise<void> {
  for (const [tool, input] of calls) {
    run.useTool(tool, input);
    await sleep(STEP_MS);
  }
}

async function work(run: HermesRun, repo: GithubRepo, issue: GithubItem): Promise<string> {
  const { file, finding } = ISSUES[issue.number - 1] ?? UNKNOWN_ISSUE;
  await useTools(run, [
    ['terminal', `gh issue view ${issue.number}`],
    ['read_file', file],
  ]);
  if (run.prompt.includes(QUESTION.text)) return summary(QUESTION.answer);
  if (run.profile === 'triager') return summary(finding);
  // The prompt of a run that goes on after an answer repeats the question.
  if (issue.title === UNCLEAR_ISSUE.title && !run.prompt.includes(UNCLEAR_ISSUE.question))
    return `PARALLAX_QUESTION: ${UNCLEAR_ISSUE.question}`;

  await useTools(run, [
    ['patch', file],
    ['terminal', 'npm test'],
  ]);
  if (!run.active) return '';
  const pull = repo.openPull({ title: issue.title, body: `Closes #${issue.number}`, by: `${run.profile}-bot` });
  return summary(`Pull request #${pull.number} changes ${file}. The tests pass.`);
}

/** Plays the shop's agents, and answers cards and messages. No model is involved. Work on issues is held open until `lineSeen` resolves. */
export function playShopAgents(repo: GithubRepo, lineSeen: Promise<unknown>): HermesBehaviour {
  return async (run) => {
    const issue = repo.items[Number(new RegExp(`${repo.fullName}#(\\d+)`).exec(run.prompt)?.[1]) - 1];
    const answer = issue
      ? await work(run, repo, issue)
      : (answerInRoom(run.prompt) ??
        CARD_ANSWERS.get(/^# (.*)/.exec(run.prompt)?.[1] ?? '') ??
        `I am the simulated ${run.profile}, so I cannot answer, but your prompt reached me: ${run.prompt}`);
    if (issue) await lineSeen;
    run.say(answer);
    run.complete(answer, {
      usage: { input_tokens: 1800 + run.prompt.length, output_tokens: answer.length },
      costUsd: 0.012,
    });
  };
}
