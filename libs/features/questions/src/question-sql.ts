import { retention, sql } from '#platform/database';

export const QUESTION_STATUSES = ['open', 'answered', 'closed'] as const;
export type QuestionStatus = (typeof QUESTION_STATUSES)[number];

/** A row of `questions`. Its text is in the run that asked it. */
export interface Question {
  runId: string;
  orgId: string;
  projectUid: string | null;
  itemId: number | null;
  /** On an item, a comment counts as a reply only once the comment with the question has been seen before it. */
  takesReplies: boolean;
  status: QuestionStatus;
  /** Why an open question is no longer worth an answer. The next sweep closes it. */
  lapse: keyof typeof LAPSES | null;
}

export const LAPSES = {
  'item-closed': 'its item was closed',
  'item-gone': 'its item was deleted, moved or archived',
  superseded: 'a later run has taken up the work',
};

/** A question `q` with the run `r` that asked it, and its item `i` if it has one. */
export const FROM_QUESTIONS = sql`questions q JOIN runs r ON r.id = q.run_id LEFT JOIN items i ON i.id = q.item_id`;

/** It is worked out at each read, so that neither a run's start nor an item's change has to look for questions. */
export const LAPSE = sql`CASE
  WHEN q.status <> 'open' THEN NULL
  WHEN q.ends_with_item AND NOT i.watched THEN 'item-gone'
  WHEN q.ends_with_item AND i.snapshot->'isClosed' = 'true' THEN 'item-closed'
  WHEN EXISTS (
    SELECT FROM runs later WHERE later.item_id = q.item_id AND later.created_at > r.created_at
      AND later.route_id IS NOT DISTINCT FROM r.route_id AND later.trigger->'parentRunId' IS NULL
      AND later.trigger->'isIntegration' IS NULL) THEN 'superseded' END`;

export const IS_OPEN_QUESTION = sql`q.status = 'open' AND ${LAPSE} IS NULL`;

/** A question goes with its run, by its foreign key. */
export const QUESTION_RETENTION = retention({
  inUse: ({ orgId }) => [sql`SELECT run_id FROM questions WHERE org_id = ${orgId} AND status = 'open'`],
  // The run that asked and the request that resumes it keep each other.
  references: ({ orgId }) => [
    sql`SELECT run_id, request_id FROM questions WHERE org_id = ${orgId}`,
    sql`SELECT request_id, run_id FROM questions WHERE org_id = ${orgId} AND request_id IS NOT NULL`,
  ],
});
