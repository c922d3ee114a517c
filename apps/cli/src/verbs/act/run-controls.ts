import { Option, type Command } from 'commander';
import type { AnswerDto } from '#sdk';
import { counted } from '#wording';
import { clientVerb, withSession, type Session } from '../helpers/verb.js';

type Choice = AnswerDto['choice'];

interface Meant {
  id?: string;
}

const meantOption = () => new Option('--id <question>', 'only if this is still the open question');

const CHOICES: Record<Choice, string> = {
  once: 'allow it this one time',
  session: 'allow it for the rest of the session (the default, where the agent offers it)',
  always: 'allow it from now on',
  deny: 'refuse it',
};

async function cancel({ api, out, spell }: Session, id: string, { force }: { force?: boolean }): Promise<void> {
  const answer = await api.cancelRun({ path: { id }, body: { force } });
  const { status, error } = answer.run;
  out.result(answer, () =>
    status === 'canceled'
      ? (error ?? `Canceled ${id}.`)
      : `Asked ${id} to stop. It keeps its agent until it has.\nIf its runner is gone: ${spell(`cancel ${id} --force`)}`,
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

async function approve({ api, out }: Session, id: string, flags: Partial<Record<Choice, true>> & Meant): Promise<void> {
  const named = (Object.keys(CHOICES) as Choice[]).find((name) => flags[name]);
  const offered = named ? undefined : (await api.getRun({ path: { id } })).run.approvalDetail?.choices;
  const choice = named ?? (offered && !offered.includes('session') ? 'once' : 'session');
  out.result(
    await api.answerApproval({ path: { id }, body: { choice, approvalId: flags.id } }),
    () => `Answered "${choice}" to ${id}.`,
  );
}

async function clarify({ api, out }: Session, id: string, words: string[], meant: Meant): Promise<void> {
  const body = { answer: words.join(' '), approvalId: meant.id };
  out.result(await api.answerQuestion({ path: { id }, body }), () => `Answered the question of ${id}.`);
}

export function runControlVerbs(program: Command): void {
  clientVerb(program, 'cancel <id>', 'stop a run')
    .option('--force', "free its agent now, without the runner's word; for a runner that is gone")
    .action(withSession(cancel));
  clientVerb(program, 'retry <id>', 'try a failed or canceled run again')
    .option('--effects', 'only send its failed writes again, without running the agent')
    .action(withSession(retry));
  const approveVerb = clientVerb(program, 'approve <id>', "answer an agent's request for approval");
  for (const [choice, description] of Object.entries(CHOICES)) {
    const others = Object.keys(CHOICES).filter((other) => other !== choice);
    approveVerb.addOption(new Option(`--${choice}`, description).conflicts(others));
  }
  approveVerb.addOption(meantOption()).action(withSession(approve));
  clientVerb(program, 'answer <id> <text...>', "answer an agent's clarifying question")
    .addOption(meantOption())
    .action(withSession(clarify));
}
