import type { Readable } from 'node:stream';

/** A longer line is dropped, so that a child cannot exhaust the runner's memory. */
const LONGEST_LINE = 32 * 1024 * 1024;

/** Splits at line feeds alone: JSON may hold other line ends unescaped. */
export class LineSplitter {
  private partial: string | undefined = '';

  constructor(private readonly handle: (line: string) => void) {}

  push(text: string): void {
    text.split('\n').forEach((piece, index) => {
      if (index > 0) this.end();
      if (this.partial === undefined) return;
      this.partial = this.partial.length > LONGEST_LINE ? undefined : this.partial + piece;
    });
  }

  end(): void {
    if (this.partial) this.handle(this.partial);
    this.partial = '';
  }
}

export function onLines(pipe: Readable, handle: (line: string) => void): void {
  const splitter = new LineSplitter(handle);
  pipe.setEncoding('utf8');
  pipe.on('data', (text: string) => splitter.push(text));
  pipe.on('end', () => splitter.end());
  pipe.on('error', () => undefined);
}
