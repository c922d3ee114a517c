/** The ISO time for a flag that takes a period or a time. */
export async function timeIn(typed: string | undefined, flag: string, direction: 'ago' | 'ahead') {
  if (typed === undefined) return undefined;
  const { parseTime } = await import('#rules');
  const time = parseTime(typed, direction);
  if (!time) throw new Error(`${flag} takes a period such as 90m, 12h, 30d or 4w, or an ISO time such as 2030-01-31.`);
  return time.toISOString();
}
