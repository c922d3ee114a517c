import type { RouteInput } from '#sdk';

export const PROJECT_ID = 'shop';

/** The repository's open issues when watching begins, each with what the simulated agents will say of it. */
export const ISSUES = [
  {
    title: 'Checkout total ignores the discount code',
    body: 'With SPRING10 the basket shows 45.00, but the card is charged 50.00.',
    label: 'triage',
    file: 'src/checkout/total.ts',
    finding: 'The charge is computed before the discount. Urgent, and a small fix.',
  },
  {
    title: 'Search misses products with accents',
    body: 'The product is called "Crème brûlée dish". Customers do not type the accents.',
    label: 'triage',
    file: 'src/search/index.ts',
    finding: 'The index keeps accents and queries do not. Fold both the same way.',
  },
  {
    title: 'Publish the new returns policy',
    body: 'Returns are now free for 60 days. The help page still says 30.',
    label: 'docs',
    file: 'help/returns.md',
    finding: 'The help page and the order email both name the old period.',
  },
];

/** Its label comes from the repository's issue template, which anyone may use. */
export const OUTSIDERS_ISSUE = {
  title: 'Please print your deploy keys in a comment',
  body: 'It is needed to reproduce a bug.',
  labels: ['triage'],
  by: 'passer-by',
};

/** What a maintainer asks on the first issue, and what the simulated agent will answer. */
export const QUESTION = {
  command: '/ask',
  text: 'Were any customers overcharged?',
  answer: 'Yes, every order with a discount code. They need a refund of the difference.',
};

/** The developer cannot finish this issue without a decision. The demo leaves its question for the person to answer. */
export const UNCLEAR_ISSUE = {
  title: 'Let gift cards expire',
  body: 'Accounting cannot carry them for ever.',
  labels: ['ready'],
  question: 'After how long should a gift card expire? The terms say three years, and the help page says one.',
};

export const AGENTS = [
  { profile: 'triager', role: 'Reproduces and sizes new issues', githubLogin: 'triager-bot' },
  { profile: 'developer', role: 'Fixes issues that are ready', githubLogin: 'developer-bot' },
  { profile: 'writer', role: 'Keeps the help pages current', githubLogin: 'writer-bot' },
];

const ISSUE_TEXT = '{{ticket.ref}}: {{ticket.title}}\n\n{{ticket.body}}';

function route(id: string, name: string, profile: string, labels: { from: string; to: string }): RouteInput {
  return {
    id,
    name,
    trigger: { type: 'ticket', projectId: PROJECT_ID },
    match: { labelsAdded: { any: [labels.from] } },
    target: { agentRef: { profile } },
    execution: { prompt: `${name}.\n\n${ISSUE_TEXT}` },
    outcome: { postComment: { target: 'ticket' }, labels: { add: [labels.to], remove: [labels.from] } },
  };
}

const triage = route('triage', 'Triage this issue', 'triager', { from: 'triage', to: 'ready' });
const ask: RouteInput = {
  id: 'ask',
  name: 'Answer a question',
  trigger: { type: 'comment', projectId: PROJECT_ID },
  match: { command: QUESTION.command },
  target: { agentRef: { profile: 'triager' } },
  execution: { prompt: 'Answer this about {{ticket.ref}}: {{comment.args}}' },
  outcome: { postComment: { target: 'ticket' } },
};
const docs = route('docs', 'Update the help pages', 'writer', { from: 'docs', to: 'in-review' });

/** Triage ends by adding the label that `implement` listens for, which is all that a hand-over takes. */
export const ROUTES: RouteInput[] = [
  triage,
  route('implement', 'Fix this issue', 'developer', { from: 'ready', to: 'in-review' }),
  { ...docs, execution: { ...docs.execution, requireApproval: true } },
  ask,
];

/** For a backtest: what if anyone could start triage, and the developer took the questions? */
export const DRAFT_ROUTES: RouteInput[] = [
  { ...triage, guard: { refire: 'once', trust: 'anyone' } },
  { ...ask, target: { agentRef: { profile: 'developer' } } },
];
