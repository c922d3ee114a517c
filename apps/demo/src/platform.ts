import type { BudgetsInput, RouteInput } from '#sdk';

/** A second, busier repository. Nobody narrates it: it is there to fill the dashboard. */
export const PLATFORM_ID = 'platform';

export const PLATFORM_AGENTS = [
  { profile: 'reviewer', role: 'Reviews pull requests', githubLogin: 'reviewer-bot' },
  { profile: 'tester', role: 'Hunts down flaky tests', githubLogin: 'tester-bot' },
  { profile: 'releaser', role: 'Rolls out releases', githubLogin: 'releaser-bot' },
];

/** A piece of work, and how the simulated agent will do it. */
export interface Chore {
  label: 'review' | 'flaky' | 'deploy';
  title: string;
  file: string;
  /** The agent's summary, or with `fails` its error. */
  result: string;
  fails?: true;
  /** The tracker refuses the first comment on it. */
  isLocked?: true;
}

const review = (title: string, file: string, result: string): Chore => ({ label: 'review', title, file, result });
const flaky = (title: string, file: string, result: string): Chore => ({ label: 'flaky', title, file, result });
const deploy = (title: string, file: string): Chore => ({
  label: 'deploy',
  title,
  file,
  result: 'It is live, and the error rate is flat.',
});

/** All are opened at the start. The first deployment waits for approval, with the others in line behind it. */
export const FIRST_CHORES: Chore[] = [
  review(
    'Cache exchange rates for an hour',
    'src/rates/cache.ts',
    'Approved. The cache key includes the currency pair.',
  ),
  {
    ...review('Retry failed payouts', 'src/payouts/retry.ts', 'Changes requested: a retry needs an idempotency key.'),
    isLocked: true,
  },
  {
    ...flaky('upload.spec hangs now and then', 'test/upload.spec.ts', 'The sandbox ran out of disk space.'),
    fails: true,
  },
  deploy('Release 4.12 to production', 'deploy/production.yaml'),
  deploy('Release the new search index', 'deploy/search.yaml'),
  deploy('Move the queue workers to the new cluster', 'deploy/workers.yaml'),
];

/** These follow one at a time, and slowly, so that there is a live run to watch. */
export const LATER_CHORES: Chore[] = [
  flaky(
    'stock.spec fails when run in parallel',
    'test/stock.spec.ts',
    'Two tests shared one warehouse. Each now makes its own.',
  ),
  review('Rate-limit the password reset', 'src/auth/reset.ts', 'Approved. The limit is by account and by address.'),
  review(
    'Stream large CSV exports',
    'src/exports/csv.ts',
    'Changes requested: the cursor stays open when the client leaves.',
  ),
  {
    ...flaky('email.spec times out on CI', 'test/email.spec.ts', 'The model provider answered 529 five times.'),
    fails: true,
  },
  review('Index orders by customer', 'migrations/0043.sql', 'Approved. The index is built without locking the table.'),
  flaky(
    'cart.spec depends on test order',
    'test/cart.spec.ts',
    'A stubbed tax rate leaked. It is now restored after each test.',
  ),
  review('Log slow queries', 'src/db/logging.ts', 'Approved. Parameters are left out of the log.'),
  review('Drop the unused sessions table', 'migrations/0042.sql', 'Approved. Nothing has read the table since March.'),
  flaky(
    'invoice.spec fails around midnight',
    'test/invoice.spec.ts',
    'It compared local and UTC dates. The clock is now fixed in the test.',
  ),
];

/** Far above what the demo spends, so they show in the dashboard and hold nothing. */
export const BUDGETS: BudgetsInput = {
  organization: { runsPerDay: 200, dollarsPerDay: 25 },
  agents: { reviewer: { dollarsPerDay: 5 } },
};

const DAY = 86_400;

function route(label: Chore['label'], name: string, profile: string, task: string, done: string): RouteInput {
  return {
    id: label,
    name,
    trigger: { type: label === 'review' ? 'pr_event' : 'ticket', projectId: PLATFORM_ID },
    match: { labels: { any: [label] } },
    target: { agentRef: { profile } },
    execution: {
      prompt: `${task}\n\n{{ticket.ref}}: {{ticket.title}}\n\n{{ticket.body}}`,
      timeoutSeconds: DAY,
      approvalTimeoutSeconds: DAY,
    },
    outcome: { postComment: { target: 'ticket' }, labels: { add: [done], remove: [label] } },
  };
}

/** Saved through the API and not in the config file, so the dashboard can edit them. */
export const PLATFORM_ROUTES: RouteInput[] = [
  route(
    'review',
    'Review labelled pull requests',
    'reviewer',
    'Review this pull request. Look for lost data first.',
    'reviewed',
  ),
  route('flaky', 'Fix flaky tests', 'tester', 'Find out why this test is flaky, and fix the cause.', 'fixed'),
  route(
    'deploy',
    'Roll out a release',
    'releaser',
    'Roll this out, and watch the error rate for five minutes.',
    'released',
  ),
];
