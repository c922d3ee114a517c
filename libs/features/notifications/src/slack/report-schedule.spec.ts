import { isReportDue } from './report-schedule.js';

/** The instants at which a server that looks every ten minutes sends a report. */
function sentBetween(at, timeZone, from, to) {
  const sent = [];
  let after = new Date(from);
  for (let ms = Date.parse(from); ms <= Date.parse(to); ms += 600_000) {
    if (!isReportDue({ at, timeZone }, after, new Date(ms))) continue;
    after = new Date(ms);
    sent.push(after.toISOString().slice(5, 16));
  }
  return sent;
}

it.each([
  ['the clocks go forward', '7:30', 'Europe/Berlin', '03-27', ['03-27T06:30', '03-28T05:30']],
  ['the clocks go back', '07:30', 'America/New_York', '11-06', ['11-06T11:30', '11-07T12:30']],
  ['its time is skipped', '02:30', 'Europe/Berlin', '03-27', ['03-27T01:30', '03-28T01:00']],
  ['its time comes twice', '02:30', 'Europe/Berlin', '10-30', ['10-30T00:30', '10-31T00:30']],
  ['midnight is skipped', '00:00', 'America/Havana', '03-13', ['03-13T05:00', '03-14T05:00']],
  ['the zone is half an hour off', '00:00', 'Asia/Kolkata', '06-01', ['06-01T18:30', '06-02T18:30']],
])('is due once on each local day when %s', (_, at, timeZone, day, expected) => {
  const from = `2027-${day}T00:00Z`;
  const to = new Date(Date.parse(from) + 47 * 3_600_000).toISOString();
  expect(sentBetween(at, timeZone, from, to)).toEqual(expected);
});

it('is not due again when the clock is set back to before its time', () => {
  const isDueAt = (now) => isReportDue({ at: '07:00', timeZone: 'UTC' }, new Date('2027-06-01T07:00Z'), new Date(now));
  expect(['2027-06-01T06:00Z', '2027-06-01T07:00Z', '2027-06-02T07:00Z'].map(isDueAt)).toEqual([false, false, true]);
});
