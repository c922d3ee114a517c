import { renderToString } from 'ink';
import type { ReactNode } from 'react';

const BETWEEN_FRAMES_MS = 30;

// The alternate screen, bracketed paste and a hidden cursor. Without wrapping, a row whose width is misjudged moves no other.
const ENTER = '\x1b[?1049h\x1b[?2004h\x1b[?7l\x1b[?25l';
const LEAVE = '\x1b[?7h\x1b[?2004l\x1b[?1049l\x1b[?25h';

/**
 * The terminal, from `open` until `close` or the end of the process. Ink lays each frame out, and this class writes it,
 * because Ink's own `render` erases the person's scrollback when the window shrinks.
 */
export class Screen {
  private nextFrame: NodeJS.Timeout | undefined;
  private shown: string[] = [];
  private isOpen = false;

  constructor(private readonly view: () => ReactNode) {}

  open(): void {
    this.isOpen = true;
    process.once('exit', () => this.close());
    process.stdin.setRawMode(true);
    process.stdout.write(ENTER);
    process.stdout.on('resize', () => {
      this.shown = [];
      this.draw();
    });
    this.draw();
  }

  /** Any number of changes make one frame, of which only the rows that differ are written. */
  draw(): void {
    if (!this.isOpen) return;
    this.nextFrame ??= setTimeout(() => {
      this.nextFrame = undefined;
      const rows = renderToString(this.view(), { columns: process.stdout.columns }).split('\n');
      const changes = rows.map((row, index) => (row === this.shown[index] ? '' : `\x1b[${index + 1}H\x1b[2K${row}`));
      this.shown = rows;
      process.stdout.write(changes.join(''));
    }, BETWEEN_FRAMES_MS);
  }

  close(): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    clearTimeout(this.nextFrame);
    process.stdout.write(LEAVE);
    process.stdin.setRawMode(false);
  }
}
