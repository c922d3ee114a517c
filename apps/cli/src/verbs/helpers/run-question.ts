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
export function howToAnswer({ commandLine }: Session, { id, approvalDetail: question }: RunDto): string | undefined {
  if (!question || question.answered) return undefined;
  // The id comes from the agent's gateway, and this line is meant to be pasted into a shell.
  const which = /^\w[\w.:-]*$/.test(question.id) ? ` --id ${question.id}` : '';
  return `Answer with: ${commandLine(question.kind === 'clarify' ? `answer ${id}${which} TEXT` : `approve ${id}${which}`)}`;
}

/** The exit code of a verb whose run has ended, but cannot go on without a person. */
export const EXIT_NEEDS_PERSON = 3;

export const howToReply = ({ commandLine }: Session, runId: string) =>
  `Answer with: ${commandLine(`answer ${runId} TEXT`)}`;

/** Says on stderr that a run has ended with a question, and sets the exit code. */
export function reportQuestion(session: Session, runId: string, question: string): void {
  session.out.note(`The agent asks: ${spelledOut(question)}\n${howToReply(session, runId)}`);
  process.exitCode = EXIT_NEEDS_PERSON;
}

function whyWaiting(session: Session, run: RunDto): string {
  if (!run.approvalDetail) return `Waiting: ${run.statusReason}`;
  const asks = run.approvalDetail.kind === 'clarify' ? 'asks' : 'asks for approval';
  return [`The agent ${asks}: ${questionOf(session, run)}`, howToAnswer(session, run)].filter(Boolean).join('\n');
}

/** Says on stderr why an active run is not moving, once for each new reason. */
export function progressReporter(session: Session): (run: RunDto) => void {
  let told: string | null = null;
  return (run) => {
    const reason = run.approvalDetail?.id ?? run.statusReason;
    if (reason && reason !== told) session.out.note(whyWaiting(session, run));
    told = reason;
  };
}
