const MINUTE_MS = 60_000;
const DAY_MS = 24 * 60 * MINUTE_MS;

/** Clock times are rounded down, so one that has just passed means "in a moment", not "tomorrow". */
const JUST_PASSED_MS = 15 * MINUTE_MS;

const UNIT_MS: Record<string, number> = { d: DAY_MS, h: 60 * MINUTE_MS, m: MINUTE_MS, s: 1000, ms: 1 };
const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];
const WEEKDAYS = ['sun', 'mon', 'tue', 'wed', 'thu', 'fri', 'sat'];

/** Hours east of UTC, for the abbreviations that providers write. */
const ABBREVIATIONS: Record<string, number> = { pst: -8, pdt: -7, est: -5, edt: -4, cet: 1, cest: 2, jst: 9 };

const LEAD = String.raw`(?:resets?|renews?|try again|retry|available again|until)`;
const AMOUNT = String.raw`(\d+(?:\.\d+)?) ?(ms|d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)(?![a-z])`;
const ZONE = String.raw`(?: ?\(?(?<zone>[a-z]+/[\w/+-]+|(?:utc|gmt)?[+-]\d\d?(?::?\d\d)?|utc|gmt|z|${Object.keys(ABBREVIATIONS).join('|')})\b)?`;

const EPOCH = /(?:resets?_?at\W{1,4}|limit reached\|)(\d{13}|\d{10})\b/i;
const SECONDS = /(?:resets?_in_seconds|retry[-_ ]?after|retry_?delay)\W{1,4}(\d+)(?![\d.]| ?[dhm]|[-:]\d)/i;
const SPAN = new RegExp(String.raw`${LEAD} (?:in|after):? (?:about |~)?((?:${AMOUNT}(?:,? and |,? )?)+)`, 'i');
const DATE_AND_TIME = new RegExp(
  String.raw`(?:${LEAD}|regain access)\D{1,12}(?<year>\d{4})-(?<month>\d\d)-(?<day>\d\d)(?:T| at | )(?<hour>\d\d):(?<minute>\d\d)(?::(?<second>\d\d)(?:\.\d+)?)?${ZONE}`,
  'i',
);
const CLOCK = new RegExp(
  String.raw`${LEAD} (?:at |on )?(?<tomorrow>tomorrow )?(?:(?<weekday>${WEEKDAYS.join('|')})[a-z]*,? )?` +
    String.raw`(?:(?<month>${MONTHS.join('|')})[a-z]* (?<day>\d\d?)(?:st|nd|rd|th)?\b,? ?(?:(?<year>\d{4}),? ?)?)?` +
    String.raw`(?:(?:at )?(?<hour>\d\d?)(?=:\d\d| ?[ap]m)(?::(?<minute>\d\d))? ?(?<half>[ap]m)?)?${ZONE}`,
  'gi',
);

/** How far the zone's clocks are ahead of UTC at that instant. Throws a RangeError for a zone that does not exist. */
function offsetMs(zone: string | undefined, at: number): number {
  const name = zone?.toLowerCase() ?? '';
  if (name in ABBREVIATIONS) return ABBREVIATIONS[name]! * 60 * MINUTE_MS;
  const fixed = /^(?:z|utc|gmt)?(?:([+-])(\d\d?):?(\d\d)?)?$/.exec(name);
  if (zone && fixed) return (fixed[1] === '-' ? -1 : 1) * (+(fixed[2] ?? 0) * 60 + +(fixed[3] ?? 0)) * MINUTE_MS;
  const parts = new Intl.DateTimeFormat('en', { timeZone: zone, timeZoneName: 'longOffset' }).formatToParts(at);
  return offsetMs(parts.find(({ type }) => type === 'timeZoneName')!.value, at);
}

/** `wall` is what the zone's clocks show, written as if it were UTC. The second look-up allows for summer time. */
const instantOf = (wall: number, zone: string | undefined) => wall - offsetMs(zone, wall - offsetMs(zone, wall));

function fromSpan(text: string, now: number): number | undefined {
  const seconds = SECONDS.exec(text)?.[1];
  if (seconds) return now + +seconds * 1000;
  const span = SPAN.exec(text)?.[1]?.toLowerCase();
  if (!span) return undefined;
  return [...span.matchAll(new RegExp(AMOUNT, 'g'))].reduce(
    (time, [, amount = '', unit = '']) => time + +amount * (UNIT_MS[unit] ?? UNIT_MS[unit.charAt(0)]!),
    now,
  );
}

function fromDateAndTime(text: string, localZone: string | undefined): number | undefined {
  const found = DATE_AND_TIME.exec(text)?.groups;
  if (!found) return undefined;
  const { year = '', month = '', day = '', hour = '', minute = '', second = '0', zone = localZone } = found;
  return instantOf(Date.UTC(+year, +month - 1, +day, +hour, +minute, +second), zone);
}

/** The first instant from now on that fits whichever parts of a date are given. */
function fromClock(text: string, now: number, localZone: string | undefined): number | undefined {
  const found = [...text.matchAll(CLOCK)].find(({ groups }) => groups?.hour ?? groups?.day)?.groups;
  if (!found) return undefined;
  const { tomorrow, weekday, month, day, year, hour = '0', minute = '0', half, zone = localZone } = found;
  const hours = half ? (+hour % 12) + (half.toLowerCase() === 'pm' ? 12 : 0) : +hour;
  const earliest = now - JUST_PASSED_MS;
  const firstDay = Math.floor((earliest + offsetMs(zone, earliest)) / DAY_MS) + (tomorrow ? 1 : 0);
  for (let days = firstDay; days <= firstDay + 62; days++) {
    const date = new Date(days * DAY_MS);
    const fits = month
      ? MONTHS[date.getUTCMonth()] === month.toLowerCase() &&
        date.getUTCDate() === Number(day) &&
        (!year || date.getUTCFullYear() === +year)
      : !weekday || WEEKDAYS[date.getUTCDay()] === weekday.toLowerCase();
    const instant = fits && instantOf(date.setUTCHours(hours, +minute), zone);
    if (instant && instant >= earliest) return instant;
  }
  return undefined;
}

export const fromEpoch = (epoch: number) => new Date(epoch < 1e11 ? epoch * 1000 : epoch);

/** When a provider's message says that its limit ends. A time without a zone is in `localZone`, or else this machine's. */
export function resetTimeIn(message: string, now: number, localZone?: string): Date | undefined {
  const text = message.replace(/\s+/g, ' ');
  const epoch = EPOCH.exec(text)?.[1];
  if (epoch) return fromEpoch(+epoch);
  try {
    const time = fromDateAndTime(text, localZone) ?? fromSpan(text, now) ?? fromClock(text, now, localZone);
    return time === undefined ? undefined : new Date(time);
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}
