import type { AnswerDto, ApprovalDetailDto, GateDto, NeedDto, Parallax, QuestionDto, RunDto } from '#sdk';
import { capitalised, spelledOut } from '#wording';
import { clockTime } from '../words.js';
import type { Passage } from './text.js';

/** Something that waits for a person. Each answer names the question shown, so it cannot apply to a later one. */
export interface Need {
  id: string;
  label: string;
  title: string;
  passages: Passage[];
  /** The answers, keyed by their slash command. It is empty for a need that cannot be dealt with here. */
  answers: Map<string, (api: Parallax, text: string) => Promise<unknown>>;
  hint: string;
}

export const DEAL_WITH_IT_ELSEWHERE = 'Deal with this in the dashboard or the CLI.';

const CHOICES: AnswerDto['choice'][] = ['once', 'session', 'always', 'deny'];

const part = (name: string, body: string | undefined): Passage[] =>
  body ? [{ head: [[name, 'dim']], body: spelledOut(body) }] : [];

export function gateNeed({ id, workflowName, step, title, shown, contentHash }: GateDto): Need {
  const reply = (note: string) => ({ path: { id }, body: { note: note || undefined, contentHash } });
  return {
    id: `gate ${id}`,
    label: `${step}: ${workflowName}`,
    title: `Gate "${step}" of ${workflowName}`,
    passages: [{ body: spelledOut(title), style: 'bold' }, { body: '' }, { body: spelledOut(shown) }],
    answers: new Map([
      ['approve', (api, note) => api.approveGate(reply(note))],
      ['reject', (api, note) => api.rejectGate(reply(note))],
    ]),
    hint: '/approve [note] or /reject [note]',
  };
}

export function questionNeed({ id, agentProfile, title }: RunDto, asked: ApprovalDetailDto): Need {
  const target = { approvalId: asked.id };
  const isQuestion = asked.kind === 'clarify';
  const offered = CHOICES.filter((choice) => asked.choices.includes(choice));
  const answers: Need['answers'] = new Map();
  if (isQuestion)
    answers.set('answer', (api, answer) => api.answerQuestion({ path: { id }, body: { ...target, answer } }));
  for (const choice of isQuestion ? [] : offered) {
    answers.set(choice, (api) => api.answerApproval({ path: { id }, body: { ...target, choice } }));
  }
  return {
    id: `question ${id} ${asked.id}`,
    label: `${agentProfile} asks`,
    title: `${agentProfile} asks ${isQuestion ? 'a question' : 'for approval'}, until ${clockTime(asked.expiresAt)}`,
    passages: [
      ...part('Command', asked.command),
      ...part('Why', asked.description),
      ...part('Question', asked.question),
      ...part(asked.multiSelect ? 'Any of' : 'Suggested', isQuestion ? asked.choices.join('\n') : undefined),
      ...part('Run', title),
    ],
    answers,
    hint: isQuestion ? '/answer TEXT' : offered.map((choice) => `/${choice}`).join(', '),
  };
}

function openQuestionNeed({ runId: id, agentProfile, text, title, ref }: QuestionDto): Need {
  return {
    id: `open question ${id}`,
    label: `${agentProfile} asks`,
    title: `${agentProfile} asks a question`,
    passages: [...part('Question', text), ...part('Run', [ref, title].filter(Boolean).join(' '))],
    answers: new Map([
      ['answer', (api, answer) => api.replyToQuestion({ path: { id }, body: { answer } })],
      ['dismiss', (api) => api.dismissQuestion({ path: { id } })],
    ]),
    hint: '/answer TEXT or /dismiss',
  };
}

export function toNeed({ kind, id, title, detail, run, gate, question }: NeedDto): Need {
  if (question) return openQuestionNeed(question);
  if (gate) return gateNeed(gate);
  if (kind === 'question' && run?.approvalDetail) return questionNeed(run, run.approvalDetail);
  return {
    id: `${kind} ${id}`,
    label: title,
    title: capitalised(kind.replace('_', ' ')),
    passages: [{ body: spelledOut(title), style: 'bold' }, ...part('Why', detail), ...part('Id', id)],
    answers: new Map(),
    hint: '',
  };
}
