import type { Provider } from '@nestjs/common';
import type { Sql } from '#platform/database';

/** A column whose time something waits for, or counts from. It is moved when the clock is set back. */
export interface Wait {
  table: Sql;
  column: Sql;
  /** Which rows move. By default, those whose time lies in the future. */
  where?: Sql;
  /**
   * For a due time or a lease: the move never brings it nearer than this. A lease that was taken between the clock's
   * change and its discovery is thus kept whole.
   */
  keepSeconds?: number;
}

/** What a feature does by the clock. */
export class Timetable {
  constructor(
    readonly waits: readonly Wait[],
    /** Selects `(org_id, subject, name, due_at, detail)` for each thing that should happen at `due_at` and has not yet. */
    readonly due?: () => Sql,
  ) {}
}

/** For a module's providers. */
export function timetable({ waits = [], due }: Partial<Timetable>): Provider {
  return { provide: Symbol('Timetable'), useValue: new Timetable(waits, due) };
}
