import { Option } from 'commander';
import type { AnswerDto } from '#sdk';
import { counted } from '#wording';
import type { Session, Verb } from '../helpers/verb.js';

type Choice = AnswerDto['choice'];

interface QuestionFlag {
  id?: string;
}

const questionOption = () => new Option('--id <question>', 'only if this is still the open question');

const CHOICES: Record<Choice, string> = {
  once: 'allow it this one time',
  session: 'allow it for the rest of the session (the default, where the agent offers it)',
  always: 'allow it from now on',
  deny: 'refuse it',
};

async function cancel({ api, out, commandLine }: Session, id: string, { force }: { force?: boolean }): Promise<void> {
  const answer = await api.cancelRun({ path: { id }, body: { force } });
  const { status, error } = answer.run;
  out.result(answer, () =>
    status === 'canceled'
      ? (error ?? `Canceled ${id}.`)
      : `Asked ${id} to stop. It keeps its agent until it has.\nIf its runner is gone: ${commandLine(`cancel ${id} --force`)}`,
  );
}

async function retryEffects({ api, out }: Session, id: string): Promise<void> {
  await api.getRun({ path: { id } });
  const { effects } = await api.listEffects({ query: { runId: id, status: 'failed' } });
  if (!effects.length) throw new Error(`Run ${id} has no failed writes.`);
  out.result(await api.retryEffects({ path: { id } }), () => `Sending ${counted(effects.length, 'write')} again.`);
}

async function retry(session: Session, id: string, { effects }: { effects?: boolean }): Promise<void> {
  if (effects) return retryEffects(session, id);
  const answer = await session.api.retryRun({ path: { id } });
  session.out.result(answer, () => `Request ${answer.queued} repeats ${id}.`);
}

async function approve(
  { api, out }: Session,
  id: string,
  flags: Partial<Record<Choice, true>> & QuestionFlag,
): Promise<void> {
  const named = (Object.keys(CHOICES) as Choice[]).find((name) => flags[name]);
  const offered = named ? undefined : (await api.getRun({ path: { id } })).run.approvalDetail?.choices;
  const choice = named ?? (offered && !offered.includes('session') ? 'once' : 'session');
  out.result(
    await api.answerApproval({ path: { id }, body: { choice, approvalId: flags.id } }),
    () => `Answered "${choice}" to ${id}.`,
  );
}

async function clarify({ api, out }: Session, id: string, words: string[], question: QuestionFlag): Promise<void> {
  const answer = words.join(' ');
  if (!question.id && (await api.getRun({ path: { id } })).run.question) {
    const replied = await api.replyToQuestion({ path: { id }, body: { answer } });
    return out.result(replied, () => `Answered ${id}. Its work goes on as request ${replied.question.requestId}.`);
  }
  const body = { answer, approvalId: question.id };
  out.result(await api.answerQuestion({ path: { id }, body }), () => `Answered the question of ${id}.`);
}

export function runControlVerbs(program: Verb): void {
  program
    .apiVerb('cancel <id>', 'stop a run', cancel)
    .option('--force', "free its agent now, without the runner's word; for a runner that is gone");
  program
    .apiVerb('retry <id>', 'try a failed or canceled run again', retry)
    .option('--effects', 'only send its failed writes again, without running the agent');
  const approveVerb = program.apiVerb('approve <id>', "answer an agent's request for approval", approve);
  for (const [choice, description] of Object.entries(CHOICES)) {
    const others = Object.keys(CHOICES).filter((other) => other !== choice);
    approveVerb.addOption(new Option(`--${choice}`, description).conflicts(others));
  }
  approveVerb.addOption(questionOption());
  program
    .apiVerb('answer <id> <text...>', 'answer the question of a run, whether it waits or has ended', clarify)
    .addOption(questionOption());
}
