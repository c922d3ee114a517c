import { idFromName } from '../ids.js';
import { parseWith, suggest, under, type Parsed, type Problem } from '../problems.js';
import { variablesIn } from '../prompt.js';
import { leftoverTokens } from '../route/parse-route.js';
import { unusablePattern } from '../route/pattern.js';
import { isWorkflowAgent } from '../route/route-schema.js';
import { truncate } from '../text.js';
import {
  DEFAULT_MAX_LOOPS,
  resultFieldsOf,
  templatesOf,
  WORKFLOW_VARIABLES,
  workflowSchema,
  type StepOf,
  type Workflow,
  type WorkflowDraft,
  type WorkflowStep,
} from './workflow-schema.js';

/** Fills the defaults, or reports the problems by path, each with the name of its step. */
export function parseWorkflow(input: unknown): Parsed<WorkflowDraft> {
  const parsed = parseWith(workflowSchema, input);
  const problems = parsed.ok ? stepProblems(parsed.value) : parsed.problems;
  if (!parsed.ok || problems.length) return { ok: false, problems: problems.map((problem) => named(problem, input)) };
  const steps = parsed.value.steps.map((step) =>
    step.type !== 'gate' && step.onFail ? { ...step, maxLoops: step.maxLoops ?? DEFAULT_MAX_LOOPS } : step,
  );
  return { ok: true, value: { ...parsed.value, steps } };
}

/** Parses a workflow from a file. Without an id it gets one from its name, so a restart does not fire it again. */
export function parseFileWorkflow(input: unknown): Parsed<Workflow> {
  const parsed = parseWorkflow(input);
  return parsed.ok ? { ok: true, value: { id: idFromName('wf', parsed.value.name), ...parsed.value } } : parsed;
}

function named({ path, message }: Problem, input: unknown): Problem {
  const { steps } = Object(input) as { steps?: unknown };
  const step: unknown = path[0] === 'steps' && Array.isArray(steps) && steps[Number(path[1])];
  const { name } = Object(step) as { name?: unknown };
  return { path, message: typeof name === 'string' ? `${message} (step "${truncate(name, 50)}")` : message };
}

function stepProblems(workflow: WorkflowDraft): Problem[] {
  const { steps } = workflow;
  const own = steps.flatMap((step, index) =>
    under(
      ['steps', index],
      [...loopProblems(step, steps.slice(0, index)), ...kindProblems(step), ...variableProblems(steps, step, index)],
    ),
  );
  // A command may well hold `<NAME>` of its own.
  return [...own, ...[...leftoverTokens(workflow, [])].filter(({ path }) => path.at(-1) !== 'command')];
}

function* loopProblems(step: WorkflowStep, earlier: WorkflowStep[]): Generator<Problem> {
  const names = earlier.map(({ name }) => name);
  if (names.includes(step.name)) yield { path: ['name'], message: 'is the name of an earlier step too' };
  if (step.type === 'gate') return;
  if (step.onFail === undefined) {
    if (step.maxLoops) yield { path: ['maxLoops'], message: 'bounds onFail, which is not given' };
  } else if (!names.includes(step.onFail)) {
    yield { path: ['onFail'], message: `must name an earlier step.${suggest(step.onFail, names)}` };
  }
}

function* kindProblems(step: WorkflowStep): Generator<Problem> {
  if (step.type === 'agent') yield* agentProblems(step);
  if (step.type !== 'shell') return;
  if (variablesIn(step.command).some((name) => name.startsWith('steps.') || WORKFLOW_VARIABLES.includes(name))) {
    const message = 'takes no {{variables}}. Name the value under inputs, and read it as "$INPUT_NAME"';
    yield { path: ['command'], message };
  }
}

function* agentProblems({ agent, passIf, wait }: StepOf<'agent'>): Generator<Problem> {
  if (isWorkflowAgent(agent)) yield { path: ['agent'], message: 'must be an agent. A step cannot be a workflow' };
  if (passIf === undefined) return;
  if (!wait) yield { path: ['passIf'], message: 'needs wait: true' };
  yield* unusablePattern(passIf, ['passIf']);
}

/** The index of the last step that can have a result when this one starts. A loop can make that a later step. */
function lastReachable(steps: WorkflowStep[], index: number): number {
  const backTo = (step: WorkflowStep) => steps.findIndex(({ name }) => step.type !== 'gate' && name === step.onFail);
  return steps.reduce((last, step, at) => {
    const target = at >= index ? backTo(step) : -1;
    return target >= 0 && target <= Math.max(last, index) ? at : last;
  }, index - 1);
}

function* variableProblems(steps: WorkflowStep[], step: WorkflowStep, index: number): Generator<Problem> {
  const reachable = steps.slice(0, lastReachable(steps, index) + 1);
  const known = [
    ...WORKFLOW_VARIABLES,
    ...reachable.flatMap((other) => resultFieldsOf(other).map((field) => `steps.${other.name}.${field}`)),
  ];
  for (const [path, template] of templatesOf(step)) {
    const unknown = variablesIn(template).find((name) => !known.includes(name));
    if (!unknown) continue;
    const source = steps.find(({ name }) => unknown.startsWith(`steps.${name}.`));
    const why = !source
      ? `is not a known variable.${suggest(unknown, known)}`
      : !reachable.includes(source)
        ? 'is from a step that has not run by then'
        : source.type === 'agent' && !source.wait
          ? `needs wait: true on "${source.name}"`
          : `must end in one of ${resultFieldsOf(source).join(', ')}`;
    yield { path, message: `{{${truncate(unknown, 120)}}} ${why}` };
  }
}
