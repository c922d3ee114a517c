import type { Passage } from './text.js';

/** How far the pane is scrolled from where it opens: the end of a channel or a run, or the top of a need. */
export class Scroll {
  rows = 0;
  /** The passages as they were when scrolling began, so that new ones do not move the text. */
  frozen: Passage[] | undefined;
  /** These two come from the last frame that Ink laid out. */
  pageRows = 0;
  overflowRows = 0;

  turnPage(direction: number, passages: Passage[]): void {
    this.rows = Math.max(0, Math.min(this.rows + direction * (this.pageRows - 1), this.overflowRows));
    this.frozen = this.rows ? (this.frozen ?? passages) : undefined;
  }

  /** Returns whether the frame has to be drawn again. */
  measure(pageRows: number, overflowRows: number): boolean {
    const hasChanged = overflowRows !== this.overflowRows;
    Object.assign(this, { pageRows, overflowRows, rows: Math.min(this.rows, overflowRows) });
    return hasChanged;
  }
}
