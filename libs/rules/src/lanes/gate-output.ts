import { counted } from '#wording';
import { plainText } from '../answer/plain-text.js';
import { codeBlock, inlineCode } from '../markdown/code.js';
import type { GateResult } from './receipt.js';

const MOST_GATES = 3;
const MOST_LINES = 30;
const MOST_CHARACTERS = 2000;

function endOf(text: string): string {
  const end = text.split('\n').slice(-MOST_LINES).join('\n').slice(-MOST_CHARACTERS).toWellFormed();
  return end.length < text.length ? `…${end}` : end;
}

/** Markdown paragraphs that show how the failed gates' output ends. The output was masked when it was reported. */
export function failedGateOutputs(gates: GateResult[]): string[] {
  const failed = gates
    .filter(({ exitCode }) => exitCode !== 0)
    .map(({ name, output }) => ({ name, text: plainText(output).trimEnd() }))
    .filter(({ text }) => text);
  const shown = failed
    .slice(0, MOST_GATES)
    .map(({ name, text }) => `The output of ${inlineCode(name)} ends:\n\n${codeBlock(endOf(text))}`);
  const others = failed.length - shown.length;
  return others ? [...shown, `The run's receipt has the output of ${counted(others, 'more failed gate')}.`] : shown;
}
