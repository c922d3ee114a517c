import type { ReportTime } from '#rules';

const DAY_MS = 86_400_000;

/** The local day, counted from 1970, on which the report's time last came at or before `instant`. */
function lastDueDay({ at, timeZone }: ReportTime, instant: Date): number {
  // Swedish dates are written as ISO dates are, so the zone's clock can be read back as if it were UTC.
  const clock = Date.parse(`${instant.toLocaleString('sv', { timeZone }).replace(' ', 'T')}Z`);
  const [hours = 0, minutes = 0] = at.split(':').map(Number);
  return Math.floor((clock - (hours * 60 + minutes) * 60_000) / DAY_MS);
}

/**
 * Whether the report's time has come since `after`. Local days are compared, not instants. So a time that daylight saving
 * skips is due when the clocks jump, one that it repeats is due once, and any number of missed days make one report.
 */
export const isReportDue = (time: ReportTime, after: Date, now: Date) =>
  lastDueDay(time, now) > lastDueDay(time, after);
