import type { Workflow, WorkflowStep } from '#rules';
import type { WorkflowRun } from './workflow-run.js';
import type { Ending } from './workflow-events.js';

export type Move = { start: WorkflowStep } | { end: Ending; error?: string };

const timesBack = ({ attempts }: WorkflowRun, step: string) =>
  attempts.filter((tried) => tried.step === step && tried.backTo).length;

/** The step that a failure of this one goes back to, if any. Its count is never reset, so even nested loops end. */
export function loopTarget(run: WorkflowRun, step: WorkflowStep): string | undefined {
  return step.type !== 'gate' && timesBack(run, step.name) < (step.maxLoops ?? 0) ? step.onFail : undefined;
}

/** The next step or the ending, for a run that waits on nothing. */
export function nextMove(run: WorkflowRun, { steps }: Workflow): Move {
  const last = run.attempts.at(-1);
  const at = (index: number): Move => (steps[index] ? { start: steps[index] } : { end: 'completed' });
  if (!last) return at(0);
  const { step, status, backTo, error, by, note } = last;
  const indexOf = (name: string) => steps.findIndex((candidate) => candidate.name === name);
  if (status === 'rejected') return { end: 'rejected', error: `${by} rejected "${step}"${note ? `: ${note}` : '.'}` };
  if (status === 'canceled') return { end: 'canceled', error: `Step "${step}" was canceled. ${error ?? ''}`.trim() };
  if (status !== 'failed') return at(indexOf(step) + 1);
  if (backTo) return at(indexOf(backTo));
  const loops = timesBack(run, step);
  const bound = loops ? `, and has gone back ${loops === 1 ? 'once' : `${loops} times`}, which is its bound` : '';
  return { end: 'failed', error: `Step "${step}" failed${bound}. ${error}` };
}
