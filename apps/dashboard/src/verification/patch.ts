import { parsePatch, type StructuredPatch } from 'diff';
import type { Receipt } from '#sdk';

export interface DiffLine {
  kind: 'hunk' | 'added' | 'removed' | 'same' | 'note';
  text: string;
  before?: number;
  after?: number;
}

export interface FileDiff {
  path: string;
  renamedFrom?: string | undefined;
  /** Such as "new" or "binary". */
  notes: string[];
  added: number;
  removed: number;
  lines: DiffLine[];
  /** Some or all of its lines are beyond the end of the patch. */
  isCut: boolean;
}

const pathOf = (name = '') => name.replace(/^[ab]\//, '');

function linesOf({ hunks }: StructuredPatch): DiffLine[] {
  return hunks.flatMap(({ oldStart, newStart, lines }) => {
    let [before, after] = [oldStart, newStart];
    const numbered = lines.map((line): DiffLine => {
      const text = line.slice(1);
      if (line.startsWith('+')) return { kind: 'added', text, after: after++ };
      if (line.startsWith('-')) return { kind: 'removed', text, before: before++ };
      if (line.startsWith('\\')) return { kind: 'note', text: text.trim() };
      return { kind: 'same', text, before: before++, after: after++ };
    });
    return newStart > 1 ? [{ kind: 'hunk' as const, text: `From line ${newStart}` }, ...numbered] : numbered;
  });
}

function fileOf(file: StructuredPatch, isCut: boolean): FileDiff {
  const { oldFileName, newFileName, isCreate, isDelete, isRename, isBinary, oldMode, newMode } = file;
  const lines = linesOf(file);
  const count = (wanted: DiffLine['kind']) => lines.filter(({ kind }) => kind === wanted).length;
  const mode = oldMode && newMode && `mode ${oldMode} → ${newMode}`;
  return {
    path: pathOf(isDelete ? oldFileName : newFileName),
    renamedFrom: isRename ? pathOf(oldFileName) : undefined,
    notes: [isCreate && 'new', isDelete && 'deleted', isBinary && 'binary', mode].flatMap((note) => note || []),
    added: count('added'),
    removed: count('removed'),
    lines,
    isCut,
  };
}

/** A patch may end in the middle of a hunk, which the parser refuses. The hunks before that one are still good. */
function readFile(text: string): FileDiff[] {
  for (const part of [text, text.slice(0, text.lastIndexOf('\n@@ ') + 1)]) {
    try {
      return parsePatch(part).flatMap((file) => (file.newFileName ? fileOf(file, part !== text) : []));
    } catch {
      continue;
    }
  }
  return [];
}

/** Every changed file, with its lines as far as the patch has them. */
export function filesIn({ patch, files, isCut }: NonNullable<Receipt['diff']>): FileDiff[] {
  const read = patch.split(/(?<=\n)(?=diff --git )/).flatMap(readFile);
  const last = read.at(-1);
  const whole = isCut && last && !last.renamedFrom && files.find(({ path }) => path === last.path);
  if (whole && whole.added + whole.removed > last.added + last.removed) Object.assign(last, whole, { isCut });
  const shown = new Set(read.flatMap(({ path, renamedFrom }) => [path, renamedFrom]));
  const beyond = files.filter(({ path }) => !shown.has(path));
  return [...read, ...beyond.map((file) => ({ ...file, notes: [], lines: [], isCut: true }))];
}
