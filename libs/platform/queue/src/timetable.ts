import type { Provider } from '@nestjs/common';
import type { Sql } from '#platform/database';

/** A column whose time something waits for, or counts from. It is moved when the clock is set back. */
export interface Wait {
  table: Sql;
  column: Sql;
  /** Which rows move. By default, those whose time lies in the future. */
  where?: Sql;
  /**
   * The move never brings a due time or a lease nearer than this many seconds. That keeps a lease whole if it was taken
   * between the clock's change and its discovery.
   */
  keepSeconds?: number;
}

/** A feature's stored waits, and what is due by them. */
export class Timetable {
  constructor(
    readonly waits: readonly Wait[],
    /** Selects `(org_id, subject, name, due_at, detail)` for each thing that should happen at `due_at` and has not yet. */
    readonly due?: () => Sql,
  ) {}
}

/** Makes a provider for the feature's module, where `ClockWatch` finds it. */
export function timetable({ waits = [], due }: Partial<Timetable>): Provider {
  return { provide: Symbol('Timetable'), useValue: new Timetable(waits, due) };
}
