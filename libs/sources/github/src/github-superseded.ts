import type { Schemas } from './github-items.js';

// GitHub keeps every run that a commit has had. These rules leave out those that a later run has replaced.

type CheckRun = Schemas['check-run'];
type WorkflowRun = Schemas['workflow-run'];

/** A run that was skipped has tested nothing, so it replaces nothing. */
const ranAfter = (later: CheckRun | WorkflowRun, run: CheckRun | WorkflowRun) =>
  later.id > run.id && later.conclusion !== 'skipped';

/** A run yields to a later one of its workflow, if it was cancelled or the same kind of event started both. */
export function currentWorkflowRuns(runs: WorkflowRun[]): WorkflowRun[] {
  const replaces = (later: WorkflowRun, run: WorkflowRun) =>
    later.workflow_id === run.workflow_id &&
    ranAfter(later, run) &&
    (run.conclusion === 'cancelled' || (later.event === run.event && later.head_branch === run.head_branch));
  return runs.filter((run) => !runs.some((later) => replaces(later, run)));
}

/**
 * A check run yields to a later one of its name in its suite. Beyond that it shares the fate of its workflow run.
 * Where that is not known, only a cancelled one yields to another suite, since two workflows may each have a job of one name.
 */
export function currentCheckRuns(runs: CheckRun[], workflowRuns: WorkflowRun[]): CheckRun[] {
  const current = currentWorkflowRuns(workflowRuns);
  return runs.filter((run) => {
    const suiteId = run.check_suite?.id;
    const namesakes = runs.filter(({ name, app }) => name === run.name && app?.slug === run.app?.slug);
    if (namesakes.some((later) => later.id > run.id && later.check_suite?.id === suiteId)) return false;
    const workflowRun = workflowRuns.find(({ check_suite_id: id }) => id === suiteId);
    if (workflowRun) return current.includes(workflowRun);
    return run.conclusion !== 'cancelled' || !namesakes.some((later) => ranAfter(later, run));
  });
}
