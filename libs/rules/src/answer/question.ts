import { codeBlock } from '../markdown/code.js';
import { truncate } from '../text.js';
import { lastTagIn, linesOf, QUESTION_TAG } from './tags.js';
import { mayBeSomeoneElses } from './verdict.js';

/** An item has this label while a question on it is open. */
export const NEEDS_ANSWER_LABEL = 'parallax:needs-answer';

/** `inARow` counts the questions of one piece of work. The others count characters. */
export const QUESTION_LIMITS = { question: 4000, answer: 20_000, inARow: 5 };

/** The reason of routing's decision on a reply that went to an agent as its answer. */
export const ANSWER_REASON = 'answer';

export const HOW_TO_ASK = `If you cannot go on without a person's decision, end instead with "${QUESTION_TAG}: " at the start of a line, followed by a question that can be answered without reading anything else. You will be started again with the answer.`;

/** The text that follows an answer's last tag, if that is the question tag and the agent's own. */
export function questionIn(output: string | null | undefined): string | undefined {
  if (!output || !/question/i.test(output)) return undefined;
  const lines = linesOf(output);
  const tag = lastTagIn(lines);
  if (!lines[tag]?.isQuestion || mayBeSomeoneElses(lines, tag)) return undefined;
  const asked = lines[tag].isQuoted ? [lines[tag]] : lines.slice(tag);
  const text = asked.map((line) => line.text).join('\n');
  return truncate(text.trim(), QUESTION_LIMITS.question) || undefined;
}

export interface Exchange {
  question: string;
  answer: string;
  by: string;
}

/** What a request carries when it takes up the work of a run that asked a question. */
export interface Resumption {
  runId: string;
  agentProfile: string;
  sessionId: string | null;
  laneKey?: string | undefined;
  /** Every question of this piece of work so far, oldest first. */
  exchanges: Exchange[];
}

/** It repeats the task and the earlier answers, since not every agent can continue a session. */
export function resumedPrompt(task: string, exchanges: Exchange[]): string {
  return [
    'You stopped the task below to ask a question, and now have the answer. Go on from where you stopped.',
    ...exchanges.flatMap(({ question, answer, by }) => [
      '## You asked',
      codeBlock(question),
      `## ${by} answered`,
      answer,
    ]),
    '## The task',
    task,
  ].join('\n\n');
}
