import { capitalised } from './text.js';

/** Says a field's path in words. `steps[1].onFail` becomes `step 2 › on fail`. */
export function pathInWords(path: string): string {
  return path
    .replace(/s?\[(\d+)\]/g, (_whole, index: string) => ` ${Number(index) + 1}`)
    .replace(/(?<=[a-z])[A-Z](?=[a-z])/g, (letter) => ` ${letter.toLowerCase()}`)
    .replaceAll('.', ' › ');
}

/** What a number field counts in. `scale` is how many of the API's units make one of these, such as 60 for minutes. */
export interface FieldUnit {
  unit?: string | undefined;
  scale?: number | undefined;
}

const BOUND = /^(must be (?:at most|at least|more than)) (-?[\d,.]+)$/;

function inUnit(message: string, { unit, scale = 1 }: FieldUnit): string {
  const [, words, digits] = BOUND.exec(message) ?? [];
  if (!digits || !unit) return message;
  const bound = Number(digits.replaceAll(',', '')) / scale;
  const amount = bound.toLocaleString('en-US', { maximumFractionDigits: 2 });
  return `${words} ${amount} ${bound === 1 ? unit.replace(/s$/, '') : unit}`;
}

/** Most of the API's problems begin with their verb, as in "must be at most 60". The others are whole clauses. */
const LACKS_SUBJECT = /^(must|may|can|cannot|could|is|has|does|needs|takes|names|applies|wants|knows|bounds)\b/;

const asSentence = (text: string) => capitalised(/[.?!]$/.test(text) ? text : `${text}.`);

/** Makes a sentence of one of the API's problems, with `subject` before it if it has none. */
export function problemSentence(subject: string, message: string, unit: FieldUnit = {}): string {
  return asSentence(LACKS_SUBJECT.test(message) ? `${subject} ${inUnit(message, unit)}` : message);
}

/** The sentence for a problem whose field is not on screen, and so is named by its path. */
export function describeProblem({ path, message }: { path: string; message: string }): string {
  if (!path) return problemSentence('This', message);
  return asSentence(`${pathInWords(path)}${LACKS_SUBJECT.test(message) ? '' : ':'} ${message}`);
}
