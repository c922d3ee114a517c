import { z } from 'zod';
import { allParsed, cleanText, parseWith, under, type Parsed, type Path, type Problem } from '#rules';
import { readTextFile } from './text-file.js';
import { YamlFile } from './yaml-file.js';

const list = z.array(z.unknown()).nullish();

const sectionsSchema = z
  .strictObject({
    agents: list,
    repositories: list,
    beads: list,
    projects: list,
    routes: list,
    budgets: z.unknown().optional(),
    slack: z.unknown().optional(),
    webhooks: list,
    workflows: list,
  })
  .nullable();

type Sections = NonNullable<z.output<typeof sectionsSchema>>;

/** `$${NAME}` stands for the text `${NAME}`. */
const VARIABLE = /\$(\$?)\{([A-Za-z_]\w*)\}/g;

/** Escapes each `${NAME}`, so that a config file reads `text` back unchanged. */
export const escapeVariables = (text: string) => text.replace(/\$\{[A-Za-z_]\w*\}/g, (written) => `$${written}`);

/** The YAML config. Each process reads its own sections, so a server needs none of a runner's variables. */
export class ConfigFile extends YamlFile {
  /** The names of the `${NAME}`s in the sections read so far. */
  readonly variablesRead = new Set<string>();
  private readonly sections: Sections;

  static read(path: string, environment: NodeJS.ProcessEnv = process.env): ConfigFile {
    return new ConfigFile(path, readTextFile(path, 'the config file'), environment);
  }

  constructor(
    path: string,
    text: string,
    private readonly environment: NodeJS.ProcessEnv,
    { takesBareRoutes = false } = {},
  ) {
    super(path, text, takesBareRoutes ? 'routes' : undefined);
    const parsed = parseWith(sectionsSchema, this.contents);
    if (!parsed.ok) throw this.errorFor(parsed.problems);
    this.sections = parsed.value ?? {};
  }

  /** Parses a section that is a list. A missing section counts as empty. */
  section<T>(name: Exclude<keyof Sections, 'budgets' | 'slack'>, parse: (entries: unknown[]) => Parsed<T>): Parsed<T> {
    return this.value(name, (entries) => parse(Array.isArray(entries) ? entries : []));
  }

  /** Parses a section after filling in its `${NAME}`s. The paths of problems start at the top of the file. */
  value<T>(name: keyof Sections, parse: (value: unknown) => Parsed<T>): Parsed<T> {
    const unset: Problem[] = [];
    const parsed = parse(this.substitute(this.sections[name] ?? undefined, [], unset));
    if (parsed.ok && !unset.length) return parsed;
    const explained = new Set(unset.map(({ path }) => path.join()));
    const others = parsed.ok ? [] : parsed.problems.filter(({ path }) => !explained.has(path.join()));
    return { ok: false, problems: under([name], [...unset, ...others]) };
  }

  /** Returns a list section without validating it. An unset variable becomes empty text. */
  entries(name: Exclude<keyof Sections, 'budgets' | 'slack'>): unknown[] {
    return this.substitute(this.sections[name] ?? [], [], []) as unknown[];
  }

  /** Returns every section unvalidated, and the variables that they name, without adding those to `variablesRead`. */
  filledIn(): { sections: Sections; variables: NodeJS.ProcessEnv } {
    const readBefore = new Set(this.variablesRead);
    const sections = this.substitute(this.sections, [], []) as Sections;
    const names = [...this.variablesRead];
    for (const name of names) if (!readBefore.has(name)) this.variablesRead.delete(name);
    return { sections, variables: Object.fromEntries(names.map((name) => [name, this.environment[name]])) };
  }

  /** Whether the file names the section, even with nothing under it. */
  has(name: keyof Sections): boolean {
    return this.sections[name] !== undefined;
  }

  /** Returns the values of the parsed sections, or throws one error that lists all their problems. */
  check<Values extends object>(sections: { [Name in keyof Values]: Parsed<Values[Name]> }): Values {
    const parsed = allParsed(sections);
    if (!parsed.ok) throw this.errorFor(parsed.problems);
    return parsed.value;
  }

  /** Runs on parsed values, so nothing in a variable can change the file's structure. */
  private substitute(value: unknown, path: Path, unset: Problem[]): unknown {
    if (Array.isArray(value)) return value.map((entry, index) => this.substitute(entry, [...path, index], unset));
    if (typeof value === 'object' && value !== null) {
      const fields = Object.entries(value).map(([key, entry]) => [key, this.substitute(entry, [...path, key], unset)]);
      return Object.fromEntries(fields);
    }
    if (typeof value !== 'string') return value;
    return cleanText(value).replace(VARIABLE, (written, escaped: string, name: string) => {
      if (escaped) return written.slice(1);
      this.variablesRead.add(name);
      const found = this.environment[name]?.trim();
      if (!found) unset.push({ path, message: `the environment variable ${name} is not set` });
      return found ?? '';
    });
  }
}
