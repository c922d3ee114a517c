import type { RunDto } from '#sdk';
import { spelledOut } from '#wording';
import type { Session } from './verb.js';

type Question = NonNullable<RunDto['approvalDetail']>;

function wordsOf({ kind, command, description, question, choices, multiSelect }: Question): string {
  if (kind !== 'clarify') return [command, description].filter(Boolean).join(': ') || 'no details given';
  const offer = choices.length ? ` [${multiSelect ? 'any of: ' : ''}${choices.join(' | ')}]` : '';
  return (question ?? 'no details given') + offer;
}

function timeLeft({ out }: Session, { answered, expiresAt }: Question): string {
  if (answered) return 'answered';
  return Date.parse(expiresAt) > Date.now()
    ? `${out.duration(new Date().toISOString(), expiresAt)} left`
    : 'time is up';
}

export const questionOf = (session: Session, { approvalDetail: question }: RunDto) =>
  question && `${spelledOut(wordsOf(question))} (${timeLeft(session, question)})`;

/** Names the question, so that the command cannot answer a later one. */
export function howToAnswer({ spell }: Session, { id, approvalDetail: question }: RunDto): string | undefined {
  if (!question || question.answered) return undefined;
  // The id comes from the agent's gateway, and this line is meant to be pasted into a shell.
  const which = /^\w[\w.:-]*$/.test(question.id) ? ` --id ${question.id}` : '';
  return `Answer with: ${spell(question.kind === 'clarify' ? `answer ${id}${which} TEXT` : `approve ${id}${which}`)}`;
}
