import { createReadStream } from 'node:fs';
import { isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, type Document } from 'yaml';
import { SetupError } from '#config';
import {
  formatProblem,
  messageOf,
  parseFileRoute,
  parseList,
  truncate,
  under,
  type Parsed,
  type Path,
  type Route,
} from '#rules';
import { typedPath } from '../invocation.js';

const LARGEST_FILE = 5 * 1024 * 1024;
const MOST_PROBLEMS_SHOWN = 200;

export async function readText(file: string, name: string): Promise<string> {
  try {
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of (file === '-'
      ? process.stdin
      : createReadStream(typedPath(file))) as AsyncIterable<Buffer>) {
      if ((size += chunk.length) > LARGEST_FILE) throw new Error('it is larger than the limit of 5 MiB');
      chunks.push(chunk);
    }
    return new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(chunks));
  } catch (error) {
    throw new SetupError(`Cannot read ${name}: ${messageOf(error)}`);
  }
}

/** Where the deepest part of the path that the file has begins. */
function offsetOf(document: Document, path: Path): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0] ?? 0;
  for (const part of path) {
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && String(key.value) === part) : undefined;
    const anchor = isSeq(node) ? node.items[Number(part)] : pair?.key;
    if (!isNode(anchor)) break;
    offset = anchor.range?.[0] ?? offset;
    node = pair ? pair.value : anchor;
  }
  return offset;
}

function parseRoutes(contents: unknown): Parsed<Route[]> {
  if (Array.isArray(contents)) return parseList(contents, parseFileRoute);
  const { routes, ...rest } = Object(contents) as { routes?: unknown };
  if (Array.isArray(routes) && !Object.keys(rest).length) {
    const parsed = parseList(routes, parseFileRoute);
    return parsed.ok ? parsed : { ok: false, problems: under(['routes'], parsed.problems) };
  }
  const parsed = parseFileRoute(contents);
  return parsed.ok ? { ok: true, value: [parsed.value] } : parsed;
}

/** One route, a list, or a list under `routes`, as YAML or JSON. `-` is stdin. Every problem comes with its line. */
export async function readRouteFile(file: string): Promise<[Route, ...Route[]]> {
  const name = file === '-' ? 'stdin' : file;
  const lines = new LineCounter();
  const text = (await readText(file, name)).replace(/\r\n?/g, '\n');
  const document = parseDocument(text, { lineCounter: lines, prettyErrors: false, merge: true });
  const at = (offset: number, message: string) => `${name}, line ${lines.linePos(offset).line}: ${message}`;

  const [error] = document.errors;
  if (error) {
    const message =
      error.code === 'MULTIPLE_DOCS' ? 'a second document begins. Write the routes as one list' : error.message;
    // The parser's words alone rarely point to a stray code fence or comment.
    const written = text.split('\n')[lines.linePos(error.pos[0]).line - 1]?.trim();
    throw new SetupError(at(error.pos[0], message) + (written ? ` (at "${truncate(written, 60)}")` : ''));
  }
  const parsed = parseRoutes(document.toJS() ?? []);
  if (!parsed.ok) {
    const problems = parsed.problems.slice(0, MOST_PROBLEMS_SHOWN);
    throw new SetupError(
      problems.map((problem) => at(offsetOf(document, problem.path), formatProblem(problem))).join('\n'),
    );
  }
  const [first, ...others] = parsed.value;
  if (!first) throw new SetupError(`${name} holds no route.`);
  return [first, ...others];
}
