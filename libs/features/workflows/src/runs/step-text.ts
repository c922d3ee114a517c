import { clipToLine, fillVariables, SUMMARY_TAG, variablesIn, type Workflow, type WorkflowStep } from '#rules';
import { latestOf, nextRoundOf, type Attempt, type WorkflowRun } from './workflow-run.js';

/** Keeps the start and the end of a long text, since a log has its verdict at the end. */
export function abridged(text: string, longest: number): string {
  if (text.length <= longest) return text;
  const half = Math.floor(longest / 2) - 40;
  return `${text.slice(0, half)}\n[${text.length - 2 * half} characters were cut here]\n${text.slice(-half)}`.toWellFormed();
}

const reportOf = ({ error, output }: Attempt) => [error, output].filter(Boolean).join('\n\n');

function valueOf(run: WorkflowRun, step: WorkflowStep, name: string): string | number | null | undefined {
  const [family = '', first = '', second = ''] = name.split('.');
  const failure = run.attempts.findLast(({ backTo }) => backTo);
  if (family === 'trigger') return run.trigger[first as keyof WorkflowRun['trigger']];
  if (family === 'failure') return failure && (first === 'step' ? failure.step : reportOf(failure));
  if (family === 'workflow') return first === 'id' ? run.workflowId : run.id;
  if (family !== 'steps') return { input: run.input, title: run.title, round: nextRoundOf(run, step.name) }[family];
  // A gate that was passed on an approval that still stands has that approval's name and note.
  const tried = run.attempts.findLast(
    (attempt) => attempt.step === first && (attempt.by || !['by', 'note'].includes(second)),
  );
  return tried?.[second as 'output' | 'summary' | 'status' | 'error' | 'runId' | 'requestId' | 'by' | 'note'];
}

/** Fills variables in one pass, so a `{{variable}}` in an output stays text. Undefined if the result is too long. */
export function render(run: WorkflowRun, step: WorkflowStep, template: string): string | undefined {
  return fillVariables(template, (name) => String(valueOf(run, step, name) ?? ''));
}

/** The failure that has just sent the run back. */
export function failureHandedBack({ attempts }: WorkflowRun): string | undefined {
  const last = attempts.at(-1);
  return last?.backTo && `The step "${last.step}" failed, which is why this one is taken again:\n\n${reportOf(last)}`;
}

/** Renders the template and appends the failure, unless the template places the failure itself. */
export function renderWithFailure(run: WorkflowRun, step: WorkflowStep, template: string): string | undefined {
  const rendered = render(run, step, template);
  const failure = variablesIn(template).includes('failure.output') ? undefined : failureHandedBack(run);
  return rendered !== undefined && failure ? `${rendered}\n\n${failure}` : rendered;
}

/** A gate's message and the results that lead up to it. It names their runs, so work done again is new content. */
export function shownAtGate(run: WorkflowRun, { steps }: Workflow, gate: WorkflowStep, message: string): string {
  const results = steps.slice(0, steps.indexOf(gate)).flatMap(({ name }) => {
    const { runId, summary = '' } = latestOf(run, name) ?? {};
    return runId ? `- ${name} (${runId})${summary && `: ${clipToLine(summary, 300)}`}` : [];
  });
  // The tag is meant for Parallax. Only its name is replaced, so the person still reads all that later steps get.
  const text = message.replaceAll(SUMMARY_TAG, 'Summary');
  return results.length ? `${text}\n\nThe steps before this one:\n\n${results.join('\n')}` : text;
}
