import { isRecord, textAt, valueAt } from '../forms/paths.js';

// A draft may come from the YAML view, so nothing here trusts a step to be what its type says.

export const DEFAULT_MAX_LOOPS = 3;

export function stepsOf(workflow: unknown): unknown[] {
  const steps = valueAt(workflow, 'steps');
  return Array.isArray(steps) ? steps : [];
}

export const nameOf = (step: unknown) => textAt(step, 'name');

export interface Loop {
  /** The index of the step that fails, and of the earlier one that the run goes back to. */
  from: number;
  to: number;
  bound: number;
  /** Loops that share a step are drawn side by side, the shorter ones nearer. */
  lane: number;
}

export function loopsOf(steps: unknown[]): Loop[] {
  const names = steps.map(nameOf);
  const spans = steps.flatMap((step, from) => {
    const target = textAt(step, 'onFail');
    const to = target ? names.indexOf(target) : -1;
    return to >= 0 && to < from ? { from, to, bound: Number(valueAt(step, 'maxLoops')) || DEFAULT_MAX_LOOPS } : [];
  });
  const loops: Loop[] = [];
  for (const span of spans.sort((a, b) => a.from - a.to - (b.from - b.to))) {
    const crossed = loops.filter(({ from, to }) => to <= span.from && span.to <= from);
    loops.push({ ...span, lane: Math.max(-1, ...crossed.map(({ lane }) => lane)) + 1 });
  }
  return loops;
}

/** Lists the fields of a step's result, the most useful first. */
function resultFieldsOf(step: unknown): string[] {
  const type = textAt(step, 'type');
  if (type === 'gate') return ['note', 'by'];
  if (type === 'note') return ['output'];
  const isAwaited = type === 'shell' || valueAt(step, 'wait') === true;
  return isAwaited ? ['output', 'summary', 'status', 'error', 'runId'] : ['requestId'];
}

/** Lists, by step, the variables that can have a value when step `index` starts. A loop adds those of later steps. */
export function resultVariables(steps: unknown[], index: number): string[][] {
  const last = loopsOf(steps)
    .sort((a, b) => a.from - b.from)
    .reduce((last, { from, to }) => (from >= index && to <= Math.max(last, index) ? from : last), index - 1);
  return steps
    .slice(0, last + 1)
    .filter(nameOf)
    .map((step) => resultFieldsOf(step).map((field) => `steps.${nameOf(step)}.${field}`));
}

/** Points every `onFail` and `{{steps.NAME.…}}` at a step's new name. */
export function withReferencesRenamed(steps: unknown[], from: string, to: string): unknown[] {
  const inTemplates = (value: unknown): unknown => {
    if (isRecord(value)) return mapValues(value, inTemplates);
    if (typeof value !== 'string') return value;
    return value.replace(/(\{\{\s*steps\.)([\w-]+)(?=\.)/g, (whole, start: string, name) =>
      name === from ? start + to : whole,
    );
  };
  const renamed = (value: unknown, key: string) => (key === 'onFail' && value === from ? to : inTemplates(value));
  return steps.map((step) => (isRecord(step) ? mapValues(step, renamed) : step));
}

const mapValues = (record: Record<string, unknown>, map: (value: unknown, key: string) => unknown) =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(value, key)]));

export function unusedName(taken: string[], stem: string): string {
  let name = stem;
  for (let count = 2; taken.includes(name); count++) name = `${stem}-${count}`;
  return name;
}
