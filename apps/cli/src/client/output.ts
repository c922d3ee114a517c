import { printable } from '#rules';
import { ago, duration } from './durations.js';
import { renderFields, renderTable, type Column, type Fields } from './table.js';

/** Falsy parts are left out, and a blank line parts the rest. */
export type Paragraphs = string | (string | false | null | undefined | 0)[];

const asText = (text: string) => printable(text.replaceAll('\r\n', '\n'));

/** Everything that a client verb prints passes through here, so no item or agent can redraw the terminal. */
export class Output {
  readonly fields: (fields: Fields) => string = renderFields;
  readonly duration = duration;
  readonly ago = ago;

  constructor(readonly json: boolean) {
    // Nobody is reading any more, so there is nothing left to follow.
    process.stdout.on('error', () => process.exit());
  }

  /** The verb's answer on stdout: `data` for scripts, or its description for people. */
  result(data: unknown, describe: () => Paragraphs): void {
    const text = this.json ? JSON.stringify(data, null, 2) : [describe()].flat().filter(Boolean).join('\n\n');
    if (text) this.write(text.endsWith('\n') ? text : `${text}\n`);
  }

  /** One of a stream of answers. For scripts, each is a line of JSON. */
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

  /** Empty when there are no rows, so `table(…) || 'what to do'` gives the empty state. */
  table<Row>(rows: Row[], columns: Column<Row>[], noteOf?: (row: Row) => string | null | undefined): string {
    return renderTable(rows, columns, noteOf);
  }

  /** The escapes that `printable` writes are JSON's own, so JSON keeps its exact value. */
  private write(text: string): void {
    process.stdout.write(asText(text));
  }
}
