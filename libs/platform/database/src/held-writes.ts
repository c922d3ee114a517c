import type { Sql } from './sql.js';

/** Finds the table of a statement that is one plain write. */
const PLAIN_WRITE = /^\s*(?:INSERT INTO|UPDATE|DELETE FROM) (\w+)/;

const textOf = (statement: Sql) => statement.render([]);

export type Query = [text: string, parameters: unknown[]];

/**
 * The writes that a transaction has asked for and not yet sent. They go together, as the `WITH` clause of one statement.
 * The parts of a statement cannot see each other's rows, so a write joins them only if it names none of their tables.
 */
export class HeldWrites {
  private held: { statement: Sql; table: string }[] = [];

  /** Whether the statement can be sent together with the held writes, and still do what it would do after them. */
  canJoin(statement: Sql): boolean {
    if (!this.held.length) return true;
    const text = textOf(statement);
    return PLAIN_WRITE.test(text) && !this.held.some(({ table }) => text.includes(table));
  }

  /** The caller has checked `canJoin`. */
  add(statement: Sql): void {
    const table = PLAIN_WRITE.exec(textOf(statement))?.[1];
    if (!table) throw new Error(`Only a plain write can be held: ${textOf(statement)}`);
    this.held.push({ statement, table });
  }

  /** Lets the held writes go, in one query that returns the rows of `last`. The caller has checked `canJoin`. */
  takeWith(last: Sql): Query {
    const parameters: unknown[] = [];
    const parts = this.held.splice(0).map(({ statement }, index) => `w${index} AS (${statement.render(parameters)})`);
    const text = last.render(parameters);
    return [parts.length ? `WITH ${parts.join(', ')} ${text}` : text, parameters];
  }

  /** Lets the held writes go, if there are any. */
  take(): Query | undefined {
    const last = this.held.pop();
    return last && this.takeWith(last.statement);
  }
}
