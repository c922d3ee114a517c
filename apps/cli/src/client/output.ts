import { printable } from '#rules';
import { ago, duration, span } from './durations.js';
import { renderFields, renderTable } from './table.js';

/** Falsy parts are left out, and the rest are separated by blank lines. */
export type Paragraphs = string | (string | false | null | undefined | 0)[];

const asText = (text: string) => printable(text.replaceAll('\r\n', '\n'));

/** Everything that a client verb prints passes through here, so no item or agent can redraw the terminal. */
export class Output {
  readonly fields = renderFields;
  readonly duration = duration;
  readonly span = span;
  readonly ago = ago;
  readonly table = renderTable;
  readonly confirm = confirm;

  constructor(readonly json = false) {
    // When stdout is closed nobody is reading, so a verb that follows a stream can end.
    process.stdout.on('error', () => process.exit());
  }

  /** Prints the verb's answer on stdout: `data` with `--json`, and otherwise its description. */
  result(data: unknown, describe: () => Paragraphs): void {
    const text = this.json ? JSON.stringify(data, null, 2) : [describe()].flat().filter(Boolean).join('\n\n');
    if (text) this.write(text.endsWith('\n') ? text : `${text}\n`);
  }

  /** Prints one entry of a stream. With `--json`, each entry is a line of JSON. */
  entry(data: unknown, describe: () => string): void {
    this.write(`${this.json ? JSON.stringify(data) : describe()}\n`);
  }

  /** Progress and advice go to stderr, so that stdout holds only the answer. */
  note(text: string): void {
    process.stderr.write(`${asText(text)}\n`);
  }

  /** Makes the verb exit 1, once it has printed what it has. */
  fail(why?: string): void {
    if (why) this.note(why);
    process.exitCode = 1;
  }

  /** The escapes that `printable` writes are JSON's own, so JSON keeps its exact value. */
  private write(text: string): void {
    process.stdout.write(asText(text));
  }
}

/** Asks the person at the terminal. With nobody to ask, the answer is no. */
export async function confirm(question: string): Promise<boolean> {
  if (!process.stdin.isTTY || !process.stderr.isTTY) return false;
  const clack = await import('@clack/prompts');
  return (await clack.confirm({ message: printable(question), initialValue: false, output: process.stderr })) === true;
}
