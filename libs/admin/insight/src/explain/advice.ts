import { LONGEST_ABSENCE_DAYS } from '#rules';
import type { FindingDto } from './explain.dto.js';

const RELEASE = 'Check that it should run, then "parallax queue release" the request.';
const RUN = '"parallax routes run ROUTE REF"';
const WAIT = 'Nothing: it starts by itself when that is over.';

const ADVICE: Record<string, string> = {
  duplicate: `To run it again, ask for it: ${RUN}.`,
  marker: `Take that marker off the item, or ask for a run: ${RUN}.`,
  'too-early': `Trigger the route again, or ask for a run: ${RUN}.`,
  parked: `Put back or switch on what it lacks, or "parallax queue drop" it. It is dropped after ${LONGEST_ABSENCE_DAYS} days.`,
  shadowed: 'Give this route the higher priority and trigger it again, or narrow the other one.',
  'own-change': "Nothing: a run's own changes never fire this route. A person's next change can.",
  untrusted:
    'Read the item. Then "parallax queue release" the request by its id, or have someone with the triage role trigger the route.',
  approval: RELEASE,
  backlog: RELEASE,
  'chain-depth': 'Look for routes that start each other. Releasing the request begins a new chain.',
  'item-rate': `${RELEASE} Or raise itemRunsPerHour in the budgets.`,
  budget: `${RELEASE} Or raise the budget.`,
  dropped: `Have a trusted person trigger the route again, or ask for a run: ${RUN}.`,
  'agent-missing': "Add the agent to a runner's config, or mend the route's target.",
  'agent-disabled': "Enable the agent in its runner's config.",
  'agent-offline': 'Start its runner.',
  'agent-resting': 'A usage limit ends by itself. If its runs fail, mend the cause, then resume it or wait.',
  paused: 'Resume it.',
  'agent-busy': WAIT,
  'item-in-flight': WAIT,
  deferred: 'Nothing, unless the project shows an error.',
  next: 'Nothing: it is about to start.',
  filtered: "Change the item, or the project's filters.",
  'no-routes': 'Add a route with this project in its trigger.',
  'no-project': 'Check the ref, or add a project that watches it.',
  'no-card': 'Check the number, or restore the card.',
  'poll-failing': "Mend the project's credential or address.",
  'not-polled': 'Wait for the next poll, or ask for one with POST /v1/resync.',
  'closed-before': 'Reopen or change it.',
  gone: 'Check the ref, and that the credential may see the item.',
};

export function finding(code: string, reason: string): FindingDto {
  return { code, reason, advice: ADVICE[code.endsWith('paused') ? 'paused' : code] ?? RELEASE };
}
