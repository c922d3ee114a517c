import { capitalised } from './text.js';

/** The API's status of a run, made more exact where that status alone would mislead. */
export function runStatusOf<Status extends string>(run: {
  status: Status;
  isBeingChecked: boolean;
  startedAt: string | null;
  question?: string | null;
}): Status | 'checking' | 'waiting' | 'asked' {
  if (run.question) return 'asked';
  if (run.isBeingChecked) return 'checking';
  // Only a usage limit sends a run that has started back to `queued`.
  return run.status === 'queued' && run.startedAt ? 'waiting' : run.status;
}

/** The API calls an agent busy as soon as it has a run, although that run may be waiting for a sandbox or a lane. */
export const agentStatusOf = <Status extends string>(agent: { status: Status; runIsQueued: boolean }) =>
  agent.status === 'busy' && agent.runIsQueued ? ('waiting' as const) : agent.status;

/** A status of a run or an agent, as the dashboard and the terminal UI label it. */
export const statusLabel = (status: string) => (status === 'awaiting_approval' ? 'Needs you' : capitalised(status));
