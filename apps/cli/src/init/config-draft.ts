import { existsSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { isCollection, isMap, isNode, isSeq, parseDocument, visit, type Document } from 'yaml';
import {
  ConfigFile,
  escapeVariables,
  makeFolder,
  readEnvironment,
  replaceFileSync,
  saveVariables,
  SetupError,
} from '#platform/config';
import { parseJson } from '#runner/executors';
import { STARTER_CONFIG } from '../serve/starter-config.js';

const HEADING = `# The Parallax config. Edit it freely, and then run "parallax reload". "parallax init" only adds to it.
# \${NAME} is read from the environment, or from parallax.env in the data folder.
`;

const LONGEST_ON_A_LINE = 70;

type Section = 'agents' | 'repositories' | 'projects' | 'routes';
export type Entry = Record<string, unknown>;

/** Escapes each `${NAME}` in the value's texts, so that the config takes it literally. */
export const withVariablesEscaped = <T extends object>(value: T) =>
  JSON.parse(escapeVariables(JSON.stringify(value))) as T;

/** The wanted name if it is free, or else the first free one of `name-2`, `name-3` and so on. */
export function freeName(wanted: string, isTaken: (name: string) => boolean): string {
  let name = wanted;
  for (let nth = 2; isTaken(name); nth++) name = `${wanted}-${nth}`;
  return name;
}

/** The config file and its variables as they will be. Nothing touches the disk before `save`. */
export class ConfigDraft {
  private readonly original: string;
  private readonly document: Document;
  private readonly variables: Record<string, string> = {};
  private isEdited = false;

  constructor(
    readonly path: string,
    private readonly dataDir: string,
    private readonly own: NodeJS.ProcessEnv = process.env,
  ) {
    // `ConfigFile.read` throws, naming the line, for a file that could not be edited safely.
    const text = existsSync(path) && ConfigFile.read(path, {}) ? readFileSync(path, 'utf8') : '';
    // The starter's commented sections would clash with real ones once they were uncommented.
    this.original = text.trim() && text !== STARTER_CONFIG ? text : HEADING;
    const clean = this.original.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
    this.document = parseDocument(clean, { merge: true });
  }

  get environment(): NodeJS.ProcessEnv {
    return { ...readEnvironment(this.own), ...this.variables };
  }

  get file(): ConfigFile {
    return new ConfigFile(this.path, this.text().replace(/^\uFEFF/, ''), this.environment);
  }

  /** Entries have their variables filled in. They are not validated, so a bad one cannot block adding another. */
  entries(section: Section): Entry[] {
    return this.file.entries(section).map((entry) => Object(entry) as Entry);
  }

  add(section: Section, entry: object): void {
    const { document } = this;
    if (!isMap(document.contents)) {
      const empty = document.contents;
      document.contents = Object.assign(document.createNode({}), {
        commentBefore: empty?.commentBefore ?? empty?.comment,
      });
    }
    let list: unknown = document.get(section, true);
    if (!isSeq(list)) {
      const comments = isNode(list) ? [list.commentBefore, list.comment].filter(Boolean).join('\n') : '';
      document.set(section, (list = Object.assign(document.createNode([]), { commentBefore: comments || undefined })));
    }
    if (!isSeq(list)) return;
    if (!list.items.length) list.flow = false;
    list.add(this.nodeOf(entry, 1));
    this.isEdited = true;
  }

  set(section: Section, index: number, field: string | [string, string], value: unknown): void {
    const path = [field].flat();
    const expected = JSON.parse(JSON.stringify(this.document.toJS())) as Record<Section, Entry[]>;
    const entry = expected[section][index]!;
    const owner = typeof field === 'string' ? entry : ((entry[field[0]] ??= {}) as Entry);
    const key = path.at(-1)!;
    if (owner[key] === value) return;
    owner[key] = value;
    this.document.setIn([section, index, ...path], typeof value === 'object' ? this.nodeOf(value, 0) : value);
    if (!isDeepStrictEqual(JSON.parse(JSON.stringify(this.document.toJS())), expected)) {
      throw new SetupError(
        `${this.path}: ${section}[${index}].${path.join('.')} is shared through a YAML anchor, so change it by hand. Nothing was written.`,
      );
    }
    this.isEdited = true;
  }

  /** Sets a variable that `save` will write to `parallax.env`. */
  setVariable(name: string, value: string): void {
    this.variables[name] = value;
  }

  /**
   * Keeps a secret out of the file, and returns the `${NAME}` that stands for it. It never reuses a name that has
   * another value, except `mayReplace`. It never uses a name that the shell sets differently, since the shell would win.
   */
  keepSecret(wanted: string, secret: string, mayReplace?: string): string {
    const { environment } = this;
    const saved = { ...readEnvironment({ PARALLAX_DATA_DIR: this.dataDir }), ...this.variables };
    const fits = (value: string | undefined) => !value?.trim() || value.trim() === secret;
    const isFree = (name: string) =>
      fits(this.own[name]) &&
      (name === mayReplace || (fits(saved[name]) && (environment[name] !== undefined || !this.usesOf(name))));
    let name = mayReplace ?? wanted;
    for (let nth = 2; !isFree(name); nth++) name = `${wanted}_${nth}`;
    if (saved[name] !== secret) this.setVariable(name, secret);
    return `\${${name}}`;
  }

  /** Gives a field a new secret, under the variable that it has if no other field uses that. */
  replaceSecret(
    section: Section,
    index: number,
    field: string | [string, string],
    wanted: string,
    secret: string,
  ): void {
    const present = /^\$\{(\w+)\}$/.exec(String(this.document.getIn([section, index, field].flat())))?.[1];
    const mayReplace = present && this.usesOf(present) === 1 ? present : undefined;
    this.set(section, index, field, this.keepSecret(wanted, secret, mayReplace));
  }

  /** Returns whether anything changed. Variables are saved first, so that the file never names a missing one. */
  save(): boolean {
    const hasVariables = Object.keys(this.variables).length > 0;
    if (hasVariables) saveVariables(this.dataDir, this.variables);
    const isNew = !existsSync(this.path);
    makeFolder(dirname(this.path));
    if (this.isEdited || isNew) replaceFileSync(this.path, this.text());
    return hasVariables || this.isEdited || isNew;
  }

  /** Short lists and mappings, from that depth on, go on one line each. */
  private nodeOf(value: unknown, depth: number) {
    const node = this.document.createNode(value, { aliasDuplicateObjects: false });
    visit(node, (_key, part, above) => {
      if (isCollection(part) && above.length >= depth && JSON.stringify(part).length <= LONGEST_ON_A_LINE)
        part.flow = true;
    });
    return node;
  }

  private usesOf(name: string): number {
    return JSON.stringify(this.document.toJS()).split(`\${${name}}`).length - 1;
  }

  /** Renders the file in the original's style: JSON or YAML, with its indentation, line ends and BOM. */
  private text(): string {
    const { original, document } = this;
    if (!this.isEdited) return original;
    const bom = original.startsWith('\uFEFF') ? '\uFEFF' : '';
    const margin = /^[ \t]+(?=[^\s#])/m.exec(original)?.[0] ?? '  ';
    const text =
      typeof parseJson(original.slice(bom.length)) === 'object'
        ? `${JSON.stringify(document.toJS(), null, margin)}\n`
        : document.toString({
            lineWidth: 0,
            indent: Math.max(2, margin.length),
            indentSeq: !/^- /m.test(original),
            flowCollectionPadding: /\{ \S/.test(original),
          });
    return bom + (original.includes('\r\n') ? text.replaceAll('\n', '\r\n') : text);
  }
}
