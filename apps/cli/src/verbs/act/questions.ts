import type { QuestionDto } from '#sdk';
import { spelledOut } from '#wording';
import { limitHint } from '../../words.js';
import { howToReply } from '../helpers/run-question.js';
import type { Session, Verb } from '../helpers/verb.js';

function noteOn({ text, answer, settledBy, reason }: QuestionDto): string {
  const end = answer ? `${settledBy} answered: ${answer}` : reason && `Closed, since ${reason}.`;
  return spelledOut([text, end].filter(Boolean).join('\n'));
}

export function questionsTable(session: Session, questions: QuestionDto[]): string {
  const { out } = session;
  const table = out.table(
    questions,
    [
      ['question of run', (question) => question.runId],
      ['agent', (question) => question.agentProfile],
      ['item', (question) => question.ref],
      ['title', (question) => question.title, 'clip'],
      ['asked', (question) => out.ago(question.askedAt)],
    ],
    noteOn,
  );
  const open = questions.find(({ status }) => status === 'open');
  return open ? `${table}\n${howToReply(session, open.runId)}` : table;
}

async function list(session: Session, { all, limit }: { all?: boolean; limit: number }): Promise<void> {
  const page = await session.api.listQuestions({ query: { status: all ? undefined : 'open', limit } });
  session.out.result(page, () => [
    questionsTable(session, page.questions) || (all ? 'No run has asked a question.' : 'No question is open.'),
    page.nextCursor && limitHint(limit),
  ]);
}

async function dismiss({ api, out }: Session, id: string): Promise<void> {
  out.result(await api.dismissQuestion({ path: { id } }), () => `The question of ${id} is closed.`);
}

export function questionsVerbs(program: Verb): void {
  const questions = program.group('questions', 'list and dismiss the questions that runs have ended with');
  questions
    .apiVerb('list', 'list the open questions (the default)', list, true)
    .option('--all', 'also those that were answered or closed')
    .limitOption(20);
  questions.apiVerb('dismiss <id>', "close a run's question without an answer", dismiss);
}
