import type { Parallax, RunDetailDto } from '#sdk';
import { BOASTER, FOLLOW_UP } from './boaster.js';
import { lineOf, quoted } from './narrator.js';

export const WITHOUT_GIT = `
The demo would now catch an agent in a lie, on a real repository. That needs git 2.31 or later, which was not found, so it is left out.`;

const OPENING = `
A card goes to ${BOASTER}, with checks. This agent is simulated: a script that says its tests pass without running them.
Its git repository and worktree are real, and so are the checks.
`;

export interface Stage {
  api: Parallax;
  say: (line: string) => void;
  pause: () => Promise<void>;
}

/** Gives the boaster a card, and tells what became of it from its transcript and receipt. Returns its run's id. */
export async function catchLie({ api, say, pause }: Stage): Promise<string> {
  say(OPENING);
  const { card } = await api.createCard({
    body: {
      title: 'Take the discount off the total',
      body: 'With 10% off, a basket of 50.00 must cost 45.00.',
      ...{ labels: ['checkout'], assignee: { agent: BOASTER }, execution: { verify: ['auto'] } },
    },
  });
  const read = async (id: string) => (await api.getRun({ path: { id } })).run;
  const tell = (at: string, speaker: string, text: string) => say(lineOf(at, '', speaker, text));
  const tellAnswer = async ({ id }: RunDetailDto, at: string) => {
    const { events } = await api.listRunEvents({ path: { id } });
    const [, words = ''] = /PARALLAX_SUMMARY: (.*)/.exec(events.map(({ message }) => message).join('')) ?? [];
    tell(at, BOASTER, `says:${quoted(words)}`);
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
    tell(createdAt, BOASTER, `opens ${ref} through the agent tools, with its run's key:${quoted(title)}`);
  await tellAnswer(attempt, attempt.updatedAt);
  const evidence = [
    ...gates.map(({ command, exitCode }) => `${command} exited with code ${exitCode}.`),
    ...claims.map(({ text, verdict }) => `"${text}" is ${verdict}.`),
  ];
  tell(run.updatedAt, 'check', `${verdict}:${quoted(run.error ?? evidence.join('\n'))}`);
  return runId;
}
