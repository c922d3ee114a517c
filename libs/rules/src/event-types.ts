import { TRIGGER_TYPES } from './route/route-schema.js';

/** Each alert, which is raised once, and the event that ends it. */
export const RECOVERIES = {
  'runner.stale': 'runner.recovered',
  'hermes.down': 'hermes.recovered',
  'tracker.refused': 'tracker.recovered',
  'effects.failing': 'effects.recovered',
  'deliveries.failing': 'deliveries.recovered',
  'agent.backed_off': 'agent.recovered',
  'run.stalled': 'run.recovered',
  'schedule.overdue': 'schedule.recovered',
  'queue.paused': 'queue.resumed',
  'disk.full': 'disk.recovered',
} as const;

export type AlertType = keyof typeof RECOVERIES;
export const ALERT_TYPES = Object.keys(RECOVERIES) as AlertType[];

/** Every type of event. The log accepts no other, so a subscription by name can be validated. */
export const EVENT_TYPES = [
  ...TRIGGER_TYPES,
  'item.gone',
  'audit',
  ...(['request.made', 'request.held', 'request.released', 'request.dropped'] as const),
  ...(['request.parked', 'request.unparked', 'route.renamed'] as const),
  ...([
    'run.queued',
    'run.started',
    'run.limited',
    'run.continued',
    'run.completed',
    'run.failed',
    'run.canceled',
    'run.retried',
  ] as const),
  ...(['run.needs_approval', 'run.approval_answered', 'run.cancel_requested', 'run.late_result'] as const),
  ...(['run.steered', 'run.steer_undelivered', 'run.stuck', 'effect.failed'] as const),
  ...(['run.asked', 'question.answered', 'question.closed'] as const),
  ...(['agent.resting', 'agent.rest_ended', 'agent.paused', 'agent.resumed', 'runner.forgotten'] as const),
  ...(['route.paused', 'route.resumed', 'organization.paused', 'organization.resumed', 'budgets.saved'] as const),
  ...(['card.opened', 'card.edited', 'card.labeled', 'card.assigned', 'card.linked', 'card.scheduled'] as const),
  ...(['card.moved', 'card.commented', 'card.sent_back', 'card.archived', 'card.restored', 'card.integrated'] as const),
  ...([
    'card.ticked',
    'card.retried',
    'card.resumed',
    'card.started',
    'card.finished',
    'card.dropped',
    'board.saved',
  ] as const),
  ...(['workflow.saved', 'workflow.paused', 'workflow.resumed', 'workflow.started', 'workflow.skipped'] as const),
  ...(['workflow.step_started', 'workflow.step_ended', 'workflow.completed', 'workflow.failed'] as const),
  ...([
    'workflow.rejected',
    'workflow.canceled',
    'gate.opened',
    'gate.approved',
    'gate.rejected',
    'gate.lapsed',
  ] as const),
  ...(['pull_request.followed', 'pull_request.needs_person', 'pull_request.merged', 'pull_request.ended'] as const),
  ...ALERT_TYPES,
  ...Object.values(RECOVERIES),
] as const;

export type EventType = (typeof EVENT_TYPES)[number];
