import type { EventLog } from '#platform/events';

type Tally = Awaited<ReturnType<EventLog['tally']>>;

/** Such as `poll: 12 event(s) (shop 12) · dispatched 1 · skipped 11 (no-route 10, duplicate 1)`. */
export function pollSummary(projectId: string, tally: Tally): string {
  const sum = (rows: Tally) => rows.reduce((total, { count }) => total + count, 0);
  const part = (outcome: string) => {
    const rows = tally.filter((row) => row.outcome === outcome);
    const reasons = rows.flatMap(({ reason, count }) => (reason ? [`${reason} ${count}`] : []));
    return `${outcome} ${sum(rows)}${reasons.length ? ` (${reasons.join(', ')})` : ''}`;
  };
  const held = tally.some(({ outcome }) => outcome === 'held') ? [part('held')] : [];
  return [
    `poll: ${sum(tally)} event(s) (${projectId} ${sum(tally)})`,
    part('dispatched'),
    ...held,
    part('skipped'),
  ].join(' · ');
}
