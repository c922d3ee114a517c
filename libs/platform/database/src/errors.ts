import pg from 'pg';
import { QueryFailedError } from 'typeorm';
import { messageOf } from '#rules';
import { adviceFor } from './postgres/cures.js';

/** These classes of SQLSTATE come from a statement's values or from concurrency, and not from a broken database. */
const ABOUT_THE_DATA = /^(21|22|23|40|54|P0)/;

const unwrapped = (error: unknown): unknown => (error instanceof QueryFailedError ? error.driverError : error);

export function sqlStateOf(error: unknown): string | undefined {
  const cause = unwrapped(error);
  return cause instanceof pg.DatabaseError ? cause.code : undefined;
}

/** Whether the database would refuse the statement whatever its values, as when a table or a permission is missing. */
export function isStorageFault(error: unknown): boolean {
  const state = sqlStateOf(error);
  return state !== undefined && !ABOUT_THE_DATA.test(state);
}

/** Describes a failure of the database or Redis, with advice. It names no address, since `/health` needs no key. */
export function describeFault(error: unknown): string {
  const cause = unwrapped(error);
  const { code } = Object(cause) as { code?: string };
  const text = (cause instanceof pg.DatabaseError ? undefined : code) ?? messageOf(cause);
  return [text.replace(/\.?$/, '.'), adviceFor(cause)].filter(Boolean).join(' ');
}
