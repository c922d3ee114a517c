/** SQL with its values kept apart. One may be nested in another. */
export class Sql {
  constructor(
    private readonly strings: readonly string[],
    private readonly values: readonly unknown[],
  ) {}

  /** The text, with each value pushed on `parameters` and replaced by its placeholder. */
  render(parameters: unknown[]): string {
    return this.strings.reduce((text, next, index) => {
      const value = this.values[index - 1];
      return text + (value instanceof Sql ? value.render(parameters) : `$${parameters.push(value ?? null)}`) + next;
    });
  }
}

export function sql(strings: TemplateStringsArray, ...values: unknown[]): Sql {
  return new Sql(strings, values);
}

/** A jsonb value. Without this, `pg` would send a list as a Postgres array. */
export function json(value: unknown): Sql {
  return sql`${value === null || value === undefined ? null : JSON.stringify(value)}::jsonb`;
}

/** `AND <condition>` when a filter was given, else nothing. */
export function andWhen(value: unknown, condition: Sql): Sql {
  return value === undefined ? sql`` : sql`AND ${condition}`;
}

/** Keeps one statement, and the rows in memory, to a bounded size. */
export function* chunks<T>(rows: readonly T[], size = 200): Generator<T[]> {
  for (let start = 0; start < rows.length; start += size) yield rows.slice(start, start + size);
}

/** Joins queries that select the same columns. There must be at least one. */
export function unionAll(queries: readonly Sql[]): Sql {
  return queries.map((query) => sql`(${query})`).reduce((all, next) => sql`${all} UNION ALL ${next}`);
}

export const camelCase = (column: string) => column.replace(/_([a-z])/g, (_, letter: string) => letter.toUpperCase());

export const snakeCase = (field: string) => field.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
