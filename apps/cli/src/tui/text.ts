import { styleText } from 'node:util';
import { printable } from '#rules';

export type Style = 'bold' | 'dim' | 'inverse' | 'green' | 'yellow' | 'red' | 'cyan';

/** Text stays plain until `paint`, which is the only way onto the screen. */
export type Span = readonly [text: string, style?: Style];
export type Row = readonly Span[];

/** A message, an entry of a transcript, or a paragraph. */
export interface Passage {
  head?: Row;
  body?: string;
  style?: Style;
}

const COLOURLESS: readonly Style[] = ['bold', 'dim', 'inverse'];

export const linesOf = (text: string) => text.trimEnd().split(/\r?\n/);

/** One line of styled text, in which nothing can move the cursor or begin another line. */
export function paint(...spans: Span[]): string {
  const painted = spans.map(([text, style]) => {
    const plain = printable(text.replace(/\r?\n/g, ' ')).replaceAll('\t', '  ');
    const isStyled = plain && style && (COLOURLESS.includes(style) || process.stdout.hasColors());
    return isStyled ? styleText(style, plain, { validateStream: false }) : plain;
  });
  return painted.join('');
}
