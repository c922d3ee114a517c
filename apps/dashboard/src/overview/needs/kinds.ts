import { readWaitingGates } from '../../workflows/gates/waiting-gates.js';
import { alerts } from './alerts.js';
import { brokenProjects } from './broken-projects.js';
import { failedEffects } from './failed-effects.js';
import { heldWork } from './held-work.js';
import { MOST_ROWS, type ReadNeeds } from './need.js';
import { questions } from './questions.js';
import { strandedWork } from './stranded-work.js';
import { stuckRuns } from './stuck-runs.js';

/** Every kind of thing that waits for a person, in the order shown. */
export const NEED_KINDS: Record<string, ReadNeeds> = {
  questions,
  gates: (api) => readWaitingGates(api, MOST_ROWS),
  'stuck runs': stuckRuns,
  alerts,
  'broken projects': brokenProjects,
  'failed writes': failedEffects,
  'held work': heldWork,
  'stranded work': strandedWork,
};
