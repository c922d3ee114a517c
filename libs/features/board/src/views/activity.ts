import type { Run } from '#domain/runs';
import type { LineView } from '#pipeline/agent-lock';
import type { CardDto } from '../api/card.dto.js';
import type { CardRow } from '../card/card-table.js';
import { hasRunsLeft } from '../card/card.js';
import { describeBlock } from '../card/dependencies.js';

export type ActiveRun = Pick<Run, 'id' | 'itemId' | 'agentProfile' | 'status' | 'statusReason' | 'slot' | 'limitWait'>;

interface CardContext {
  run: ActiveRun | undefined;
  request: Awaited<ReturnType<LineView['one']>> | undefined;
  blockers: number[];
}

/** Says what is happening to a card, and why. */
export function activityOf(
  card: CardRow,
  { run, request, blockers }: CardContext,
): Pick<CardDto, 'activity' | 'reason'> {
  if (run?.slot === null) return { activity: 'running', reason: `the work of ${run.agentProfile} is being checked` };
  if (run?.limitWait || (run?.status === 'queued' && run.statusReason))
    return { activity: 'waiting', reason: run.statusReason };
  if (run) {
    const doing = run.status === 'awaiting_approval' ? 'waits for an answer' : 'is working on it';
    return { activity: 'running', reason: `${run.agentProfile} ${doing}` };
  }
  if (request?.wait?.code === 'parked') return { activity: 'waiting', reason: request.wait.reason };
  if (request?.status === 'held') return { activity: 'held', reason: request.reason };
  const isInTodo = card.column === 'todo' && !card.archived;
  if (blockers.length && (isInTodo || request)) return { activity: 'blocked', reason: describeBlock(blockers) };
  if (request) return { activity: 'waiting', reason: request.wait?.reason ?? null };
  if (!isInTodo || !card.assignee) return { activity: 'idle', reason: null };
  // Its request was made or started between two of our reads.
  if (card.isWanted) return { activity: 'waiting', reason: 'it is about to start' };
  if (hasRunsLeft(card)) return { activity: 'scheduled', reason: 'it runs only on its schedule' };
  const reason = card.standing
    ? 'its schedule has run out'
    : 'it was stopped, and starts again when it is moved to todo';
  return { activity: 'stopped', reason };
}
