import type { PauseTargetDto, RequestDto } from '#pipeline/agent-lock';
import { LONGEST_ABSENCE_DAYS } from '#rules';
import type { FindingDto, Remedy } from './explain.dto.js';

const RELEASE = 'Check that it should run, then release the request.';
const WAIT = 'Nothing: it starts by itself when that is over.';

/** The advice names no command, since each client offers the remedy in its own way. */
const ADVICE: Record<string, [advice: string, remedy?: Remedy]> = {
  duplicate: ['To run it again, ask for it.', 'run'],
  marker: ['Take that marker off the item, or ask for a run.', 'run'],
  'too-early': ['Trigger the route again, or run it now.', 'run'],
  'not-triggered': ['Trigger the route, or run it now.', 'run'],
  undecided: ['Nothing: ask again in a moment.'],
  lapsed: ['Undo that before its turn comes, or drop the request.', 'drop'],
  parked: [
    `Put back or switch on what it lacks, or drop it. It is dropped after ${LONGEST_ABSENCE_DAYS} days.`,
    'drop',
  ],
  shadowed: ['Give this route the higher priority or narrow the other one. For this item, you can run it now.', 'run'],
  'own-change': ["A run's own changes never fire this route. Change the item yourself, or run it now.", 'run'],
  untrusted: [
    'Read the text and release the request, or have someone with the triage role trigger the route.',
    'release',
  ],
  'chain-depth': ['Look for routes that start each other. Releasing the request begins a new chain.', 'release'],
  'item-rate': [`${RELEASE} Or raise an item's runs per hour in the budgets.`, 'release'],
  budget: [`${RELEASE} Or raise the budget.`, 'release'],
  dropped: ['Have a trusted person trigger the route again, or run it now.', 'run'],
  'agent-missing': ["Add the agent to a runner's config, or mend the route's target."],
  'agent-disabled': ["Enable the agent in its runner's config."],
  'agent-offline': ['Start its runner.'],
  'agent-resting': [
    'A usage limit ends by itself. If its runs fail, mend the cause, then resume it or wait.',
    'resume',
  ],
  'queue-paused': ['Have an admin resume it in Bull Board, at /queues.'],
  'all-paused': ['Resume everything.', 'resume'],
  'agent-paused': ['Resume the agent.', 'resume'],
  'route-paused': ['Resume the route.', 'resume'],
  'agent-busy': [WAIT],
  'item-in-flight': [WAIT],
  deferred: ['Nothing, unless the project shows an error.'],
  filtered: ["Change the item, or the project's filters."],
  'no-routes': ['Add a route with this project in its trigger.'],
  'no-project': ['Check the ref, or add a project that watches it.'],
  'no-item': ["Give the item's full ref or its URL, so that its tracker can be asked."],
  'no-card': ['Check the number, or restore the card.'],
  'poll-failing': ["Mend the project's credential or address, and poll again.", 'poll'],
  'not-polled': ['Wait for the next poll, or poll now.', 'poll'],
  'closed-before': ['Reopen or change it.'],
  gone: ['Check the ref, and that the credential may see the item.'],
};

/** What a finding is about, as far as its remedy needs to know. */
interface Subject {
  request?: RequestDto;
  routeId?: string;
  agentProfile?: string | null;
}

function pausedOf(code: string, { routeId, agentProfile }: Subject): PauseTargetDto {
  if (code === 'all-paused') return { all: true };
  return code === 'route-paused' ? { routeId } : { agentProfile: agentProfile ?? undefined };
}

/** A code without advice of its own is a hold, which a release ends. */
export function finding(code: string, reason: string, subject: Subject = {}): FindingDto {
  const [advice, remedy = null] = ADVICE[code] ?? [RELEASE, 'release'];
  const { request = null } = subject;
  // A hold that is only foreseen has no request to release yet.
  const isPossible = remedy !== 'release' || request?.status === 'held';
  const paused = remedy === 'resume' ? pausedOf(code, subject) : null;
  return { code, reason, advice, remedy: isPossible ? remedy : null, request, paused };
}
