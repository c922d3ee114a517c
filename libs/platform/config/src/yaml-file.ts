import { isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, type Document } from 'yaml';
import { formatProblem, messageOf, type Path, type Problem } from '#rules';
import { SetupError } from './errors.js';

const MOST_PROBLEMS_SHOWN = 200;

/** A YAML or JSON file that can tell each problem's line. */
export class YamlFile {
  readonly contents: unknown;
  private readonly lines = new LineCounter();
  private readonly document: Document;

  /** With `listKey`, a file that is a bare list reads as if the list stood under that key. */
  constructor(
    readonly path: string,
    text: string,
    private readonly listKey?: string,
  ) {
    this.document = parseDocument(text.replace(/\r\n?/g, '\n'), {
      lineCounter: this.lines,
      prettyErrors: false,
      merge: true,
    });
    const [error] = this.document.errors;
    if (error) {
      const message = error.code === 'MULTIPLE_DOCS' ? 'a second document begins. Write it all as one' : error.message;
      const { line } = this.lines.linePos(error.pos[0]);
      const lines = text.split(/\r\n?|\n/);
      // The parser may notice only a line later.
      const hint = hintAt(lines[line - 1] ?? '') || hintAt(lines[line - 2] ?? '');
      throw new SetupError(`${path}, line ${line}: ${message}${hint}`);
    }
    try {
      const contents: unknown = this.document.toJS();
      JSON.stringify(contents); // Throws for an alias that contains itself.
      this.contents = listKey && Array.isArray(contents) ? { [listKey]: contents } : contents;
    } catch (error) {
      throw new SetupError(`${path}: ${messageOf(error)}`);
    }
  }

  describe(problem: Problem): string {
    return `${this.path}, line ${this.lineOf(problem.path)}: ${formatProblem(problem)}`;
  }

  errorFor(problems: Problem[]): SetupError {
    const shown = problems.slice(0, MOST_PROBLEMS_SHOWN);
    return new SetupError(shown.map((problem) => this.describe(problem)).join('\n'));
  }

  /** The line of the deepest part of the path that the file has. */
  private lineOf(path: Path): number {
    let node: unknown = this.document.contents;
    let offset = this.document.contents?.range?.[0] ?? 0;
    for (const part of this.listKey && isSeq(node) ? path.slice(1) : path) {
      const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && String(key.value) === part) : undefined;
      const anchor = isSeq(node) ? node.items[Number(part)] : pair?.key;
      if (!isNode(anchor)) break;
      offset = anchor.range?.[0] ?? offset;
      node = pair ? pair.value : anchor;
    }
    return this.lines.linePos(offset).line;
  }
}

/** The line itself is never quoted, since it may hold a secret. */
function hintAt(line: string): string {
  // Text pasted from a web page or a chat holds these.
  if (line.includes('\u00a0')) return '. Replace its no-break spaces (U+00A0)';
  return line.trimStart().startsWith('```') ? '. Remove the code fence' : '';
}
