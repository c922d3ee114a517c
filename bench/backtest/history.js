import { query } from '../servers.js';

const ISSUES = 60;
const BODY_BYTES = 1000;
const QUIET_MS = 500;

/** Put on some of the issues for a while. No stored route wants it. */
export const UNROUTED_LABEL = 'bug';

const WORDS = `when a customer opens the basket after login its total ignores discount codes and checkout fails with an
  error from our payment service although staging worked on Tuesday so we expect search orders invoices or refunds to
  show the same problem in Firefox Safari since release steps reproduce stack trace timeout cache retry`.split(/\s+/);

/** Not one sentence repeated, which Postgres would compress to almost nothing. */
function prose() {
  let text = '';
  while (text.length < BODY_BYTES) text += `${WORDS[Math.floor(Math.random() * WORDS.length)]} `;
  return text;
}

/** What a backtest replays. */
const routedSince = (since) => `events WHERE memory IS NOT NULL AND created_at >= '${since}'`;

/** Has the running product observe and decide the life of some new issues. Resolves to when that began. */
export async function liveThroughHistory(world, databaseUrl) {
  await world.untilQuiet(QUIET_MS);
  const [{ now }] = await query(databaseUrl, 'SELECT now()');
  const issues = Array.from({ length: ISSUES }, (_, index) =>
    world.repo.openIssue({ title: `Checkout fails for order ${index + 1}`, body: prose() }),
  );
  const steps = [
    (issue) => issue.number % 4 === 0 && issue.addLabel(UNROUTED_LABEL),
    (issue) => issue.edit({ body: prose() }),
    (issue) => issue.assign(world.github.maintainer.login),
    (issue) => issue.removeLabel(UNROUTED_LABEL),
  ];
  // Changes that come too close together would be observed as one.
  for (const step of steps) {
    await world.untilQuiet(QUIET_MS);
    issues.forEach(step);
  }
  await world.untilQuiet(QUIET_MS);
  await world.untilFinished(issues.map(() => world.trigger()));
  await world.untilQuiet(QUIET_MS);
  return now.toISOString();
}

/** Repeats the decided events, each round under new item ids, until there are `total`. Resolves to how many were real. */
export async function multiplyHistory(databaseUrl, since, total) {
  const [{ real }] = await query(databaseUrl, `SELECT count(*)::integer AS real FROM ${routedSince(since)}`);
  if (!real || real > total) throw new Error(`Cannot make ${total} events out of ${real}. See --events.`);
  const copied =
    'org_id, type, project_uid, project_id, ref, run_id, actor, cause, cause_run_id, depth, batch, data, decision, memory';
  await query(
    databaseUrl,
    `INSERT INTO events (item_id, ${copied})
     SELECT item_id + round * (SELECT max(id) FROM items), ${copied}
     FROM generate_series(1, ${Math.ceil(total / real)}) AS round, ${routedSince(since)}
     ORDER BY round, id LIMIT ${total - real}`,
  );
  // As autovacuum would have done long ago for a log that grew over weeks.
  await query(databaseUrl, 'VACUUM ANALYZE events');
  return real;
}

/** How many of the events meet an SQL condition. */
export async function countEvents(databaseUrl, since, condition) {
  const [{ count }] = await query(databaseUrl, `SELECT count(*)::integer FROM ${routedSince(since)} AND ${condition}`);
  return count;
}
