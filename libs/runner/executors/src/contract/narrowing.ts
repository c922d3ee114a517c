import type { Contract } from '#rules';

/** The tool that a rule is about, such as `Bash` for `Bash(git *)`. */
export const toolOf = (rule: string) => /^([^()]+)\([^()]*\)$/.exec(rule)?.[1] ?? rule;

const covers = (rules: string[], rule: string) => rules.includes(rule) || rules.includes(toolOf(rule));

function either<T>(a: T | undefined, b: T | undefined, both: (a: T, b: T) => T): T | undefined {
  return a === undefined || b === undefined ? (a ?? b) : both(a, b);
}

/** Returns the limits that satisfy both contracts. Two expected models cannot be merged, so the watcher checks each. */
export function narrow(own: Contract = {}, asked: Contract = {}): Contract {
  return {
    maxCostUsd: either(own.maxCostUsd, asked.maxCostUsd, Math.min),
    maxTurns: either(own.maxTurns, asked.maxTurns, Math.min),
    allowedTools: either(own.allowedTools, asked.allowedTools, (a, b) =>
      [...new Set([...a, ...b])].filter((rule) => covers(a, rule) && covers(b, rule)),
    ),
    deniedTools: either(own.deniedTools, asked.deniedTools, (a, b) => [...new Set([...a, ...b])]),
    expectedModel: asked.expectedModel ?? own.expectedModel,
    contextWindow: either(own.contextWindow, asked.contextWindow, Math.max),
  };
}

/** Whether the text is the pattern, with any text for each `*`. */
export function fits(pattern: string, text: string): boolean {
  const [first = '', ...pieces] = pattern.split('*');
  const last = pieces.pop();
  if (last === undefined) return text === first;
  let place = first.length;
  for (const piece of pieces) {
    const found = text.indexOf(piece, place);
    if (found < 0) return false;
    place = found + piece.length;
  }
  return text.startsWith(first) && text.endsWith(last) && text.length - last.length >= place;
}

/** Letter case does not count, and `provider/model` also answers to its second part. */
export function isModel(expected: string, model: string): boolean {
  const names = [model, model.slice(model.indexOf('/') + 1)];
  return names.some((name) => fits(expected.trim().toLowerCase(), name.toLowerCase()));
}
