import { QUESTION_LIMITS, questionIn } from '#rules';
import type { Run } from './run.entity.js';

/** What the run's agent asks, by the tool or by its answer's last tag. A shell step's output is no agent's answer. */
export function questionOf(run: Run, output: string | undefined): string | undefined {
  return run.execution.inputs ? undefined : (questionIn(output) ?? run.question ?? undefined);
}

/** Why this run's work cannot wait for an answer, if it cannot. */
export function obstacleToAsking({ trigger }: Run): string | undefined {
  if (trigger.workflowRunId)
    return "A workflow's step cannot wait for an answer. A workflow asks a person with a gate.";
  if (trigger.followUp === 'review') return 'A review cannot wait for an answer.';
  if ((trigger.resumes?.questions ?? 0) >= QUESTION_LIMITS.inARow)
    return `One piece of work may ask at most ${QUESTION_LIMITS.inARow} questions, and this one has.`;
  return undefined;
}

/** Whether the run has ended with a question for a person. A fix's question is put by the run that it follows. */
export const hasAsked = (run: Pick<Run, 'question' | 'endedAt' | 'trigger'>) =>
  !!run.question && !!run.endedAt && !run.trigger.followUp;
