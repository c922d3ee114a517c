import { createInterface, emitKeypressEvents, type Key } from 'node:readline';
import { PassThrough } from 'node:stream';

/** Stands for a line break, which readline would take for Enter. */
const BREAK = '␤';

/** The line being typed. Node's readline does the editing, but draws nothing. */
export class Line {
  private readonly editor = createInterface({ input: new PassThrough(), terminal: true, historySize: 0 });

  get text(): string {
    return this.editor.line.replaceAll(BREAK, '\n');
  }

  set text(text: string) {
    for (const name of ['e', 'u']) this.editor.write(null, { ctrl: true, name });
    this.insert(text);
  }

  insert(text: string): void {
    if (text) this.editor.write(text.replace(/\r\n?|\n/g, BREAK).replace(/(?!\t)\p{Cc}/gu, ''));
  }

  press(typed: string, key: Key): void {
    this.editor.write(typed, key);
  }

  /** Returns at most `length` characters on each side of the cursor. */
  aroundCursor(length: number) {
    const { line, cursor } = this.editor;
    const [under = ' ', ...after] = line.slice(cursor, cursor + length);
    return { before: line.slice(Math.max(0, cursor - length), cursor), under, after: after.join('') };
  }
}

/** What is pasted arrives whole and presses no key, not even Enter. */
export function readKeys(onKey: (typed: string, key: Key) => void, onPaste: (text: string) => void): void {
  let pasted: string | undefined;
  // Given a line's own editor, Node would put keys that arrive together at the end, wherever the cursor is.
  emitKeypressEvents(process.stdin, createInterface({ input: new PassThrough(), escapeCodeTimeout: 50 }));
  process.stdin.on('keypress', (typed: string = '', key: Key) => {
    if (key.name === 'paste-start') pasted = '';
    else if (key.name === 'paste-end') {
      onPaste(pasted ?? '');
      pasted = undefined;
    } else if (pasted !== undefined) pasted += typed;
    else onKey(typed, key);
  });
}
