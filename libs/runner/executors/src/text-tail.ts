/** The last `max` UTF-16 units, never beginning inside a surrogate pair. */
function tailOf(text: string, max: number): string {
  return text.length <= max ? text : text.slice(-max).replace(/^[\uDC00-\uDFFF]/, '');
}

/** The end of a text, where an answer's summary and an error's cause are, under a line that says what was cut. */
export function keepTail(text: string, max: number, alreadyCut = 0): string {
  const tail = tailOf(text, max);
  const cut = alreadyCut + text.length - tail.length;
  return cut === 0 ? text : `[${cut} earlier characters were cut]\n${tail}`;
}

/** Remembers the end of an endless text in bounded memory. */
export class TextTail {
  private text = '';
  private cut = 0;

  constructor(private readonly max: number) {}

  push(piece: string): void {
    this.text += piece;
    if (this.text.length < 2 * this.max) return;
    const tail = tailOf(this.text, this.max);
    this.cut += this.text.length - tail.length;
    this.text = tail;
  }

  take(): string {
    const text = keepTail(this.text, this.max, this.cut);
    this.text = '';
    this.cut = 0;
    return text;
  }
}
