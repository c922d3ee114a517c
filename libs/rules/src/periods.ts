const UNIT_MS: Record<string, number> = { m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

/** Reads a period such as `30d` as that long ago or ahead, or else an ISO time. Undefined for anything else. */
export function parseTime(text: string, direction: 'ago' | 'ahead'): Date | undefined {
  const [, count, unit = ''] = /^(\d{1,5})([mhdw])$/.exec(text.trim().toLowerCase()) ?? [];
  const periodMs = Number(count) * (UNIT_MS[unit] ?? NaN) * (direction === 'ago' ? -1 : 1);
  const time = count ? Date.now() + periodMs : /^\d{4}-\d\d-\d\d/.test(text) ? Date.parse(text) : NaN;
  return Number.isNaN(time) ? undefined : new Date(Math.max(0, time));
}

/** How long a project, route or workflow may be away and still go on where it left off. Parked work waits as long. */
export const LONGEST_ABSENCE_DAYS = 30;

export const LONGEST_ABSENCE_MS = LONGEST_ABSENCE_DAYS * 86_400_000;

export const isRecentAbsence = (since: Date) => Date.now() - since.getTime() < LONGEST_ABSENCE_MS;
