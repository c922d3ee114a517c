import { readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';

export const ts = createRequire(import.meta.url)('typescript');

const SERVER_FOLDERS = ['apps/server', 'libs/features', 'libs/admin', 'libs/pipeline', 'libs/domain', 'libs/platform'];

export const parse = (path, text) => ts.createSourceFile(path, text, ts.ScriptTarget.Latest, true);

/** The syntax trees of all code that can reach the database. */
export function serverSources() {
  return SERVER_FOLDERS.flatMap((folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name)))
    .filter((path) => path.endsWith('.ts') && !path.endsWith('.spec.ts'))
    .map((path) => parse(path, readFileSync(path, 'utf8')));
}

export function nodesIn(root, isWanted) {
  const found = [];
  const visit = (node) => {
    if (isWanted(node)) found.push(node);
    ts.forEachChild(node, visit);
  };
  visit(root);
  return found;
}

export function placeOf(node) {
  const file = node.getSourceFile();
  return `${file.fileName}:${file.getLineAndCharacterOfPosition(node.getStart()).line + 1}`;
}

/** `sql` for both `sql` and `this.db.sql`. */
export const lastNameOf = (expression) => (expression.name ?? expression).text;
