import { lastNameOf, nodesIn, placeOf, ts } from './source-files.js';
import { TABLES_OF, WRITERS_OF_ANY_TABLE } from './table-owners.js';

/** Stands for an expression in a template. */
const COMPUTED = '$computed';

const WRITE = String.raw`\b(?:INSERT\s+INTO|MERGE\s+INTO|DELETE\s+FROM|TRUNCATE(?:\s+TABLE)?|(?<!(?:FOR|KEY|DO)\s+)UPDATE)\s+(?:ONLY\s+)?(?:public\.)?"?([\w$]+)`;

const GIVES_REPOSITORY = ['repository', 'getRepository', 'InjectRepository'];
const READS = /^(find|count|exists)/;

const isText = (node) => ts.isStringLiteralLike(node) || ts.isTemplateExpression(node);
const textOf = (node) =>
  node.text ?? [node.head, ...node.templateSpans.map(({ literal }) => literal)].map(({ text }) => text).join(COMPUTED);

function tablesWrittenBy(node, tableOfEntity) {
  if (isText(node)) {
    const isSql = ts.isTaggedTemplateExpression(node.parent);
    if (isSql && node.parent.parent.name?.text === 'table') return [textOf(node)];
    // Outside a tagged template, only capitals tell SQL from English.
    return [...textOf(node).matchAll(new RegExp(WRITE, isSql ? 'gi' : 'g'))].map(([, table]) => table.toLowerCase());
  }
  // A repository counts as written, unless it is only read on the spot.
  if (!GIVES_REPOSITORY.includes(lastNameOf(node.expression))) return [];
  const isRead = ts.isPropertyAccessExpression(node.parent) && READS.test(node.parent.name.text);
  const isDefinition = node.getSourceFile().fileName === 'libs/platform/database/src/database.ts';
  return isRead || isDefinition ? [] : [tableOfEntity.get(node.arguments[0].text) ?? COMPUTED];
}

const ownersOf = (table) => Object.keys(TABLES_OF).filter((lib) => TABLES_OF[lib].includes(table));

/** Every write in the files, in raw SQL or through TypeORM. */
export function writesIn(files, tableOfEntity) {
  return files
    .flatMap((file) => nodesIn(file, (node) => isText(node) || ts.isCallExpression(node)))
    .flatMap((node) => tablesWrittenBy(node, tableOfEntity).map((table) => ({ table, place: placeOf(node) })));
}

/** A sentence, unless the table's owner makes the write. */
export function objectionTo({ table, place }) {
  if (table === COMPUTED) {
    const isAllowed = WRITERS_OF_ANY_TABLE.some((file) => place.startsWith(`${file}:`));
    return isAllowed ? undefined : `${place} writes a table that it does not name.`;
  }
  const [owner] = ownersOf(table);
  if (!owner) return `${place} writes ${table}, which has no owner in table-owners.ts.`;
  return place.startsWith(`libs/${owner}/`) ? undefined : `${place} writes ${table}. Call ${owner} instead.`;
}
