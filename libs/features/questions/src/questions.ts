import { Injectable } from '@nestjs/common';
import { Items, Projects, type StoredItem } from '#domain/projects';
import { hasAsked, RunLifecycle, Runs, type Run } from '#domain/runs';
import type { WorkRequest } from '#pipeline/agent-lock';
import { Effects, labelsQuestion } from '#pipeline/outcomes';
import { Claims } from '#pipeline/routing';
import { Database, SharedCaches, type SharedCache } from '#platform/database';
import { Hook, PARALLAX } from '#platform/events';
import { conflict, notFound } from '#platform/http';
import { NEEDS_ANSWER_LABEL, QUESTION_LIMITS, truncate } from '#rules';
import { FROM_QUESTIONS, LAPSE, LAPSES, type Question } from './question-sql.js';
import { Resumptions, type Answer } from './resumptions.js';

interface LockedQuestion {
  question: Question & { settledBy: string | null; reason: string | null };
  run: Run;
  item: StoredItem | undefined;
}

/** Opens, answers and closes the questions that runs end with. Each is settled once, under the lock of its row. */
@Injectable()
export class Questions {
  /** A question is no longer open. `request` resumes the work, if it was answered. The item is locked. */
  readonly settled = new Hook<{ run: Run; by: string; request?: WorkRequest; keepsLabel: boolean }>();
  private readonly oldestOpen: SharedCache<{ askedAt: Date | null }>;

  constructor(
    private readonly db: Database,
    private readonly projects: Projects,
    private readonly items: Items,
    private readonly runs: Runs,
    private readonly lifecycle: RunLifecycle,
    private readonly claims: Claims,
    private readonly effects: Effects,
    private readonly resumptions: Resumptions,
    caches: SharedCaches,
  ) {
    this.oldestOpen = caches.create('open-questions');
  }

  /** Call it as a run ends. It makes no query for a run that asks nothing. */
  async open(run: Run): Promise<void> {
    if (!hasAsked(run)) return;
    const item = run.itemId ? await this.items.get(run.itemId) : undefined;
    const endsWithItem = !!item?.watched && !item.snapshot.isClosed;
    // A channel gets the question in this transaction, so every later message comes after it.
    const takesReplies = run.trigger.type === 'message';
    await this.db.sql`
      INSERT INTO questions (run_id, org_id, project_uid, item_id, ends_with_item, takes_replies)
      VALUES (${run.id}, ${run.orgId}, ${item?.projectUid}, ${run.itemId}, ${endsWithItem}, ${takesReplies})`;
    await this.oldestOpen.clear();
  }

  async openSince(projectUid: string): Promise<Date | undefined> {
    const { askedAt } = await this.oldestOpen.get(
      projectUid,
      () => this.db.one<{ askedAt: Date | null }>`
        SELECT min(asked_at) AS asked_at FROM questions WHERE project_uid = ${projectUid} AND status = 'open'`,
    );
    return askedAt ?? undefined;
  }

  async beginTakingReplies(runId: string): Promise<void> {
    await this.db.sql`UPDATE questions SET takes_replies = true WHERE run_id = ${runId}`;
  }

  /** Returns the id of the request that resumes the work. */
  answer(orgId: string, runId: string, given: Answer): Promise<string> {
    return this.db.transaction(async () => {
      const locked = await this.lock(orgId, runId);
      assertOpen(locked);
      const { run, item } = locked;
      const answer = { ...given, text: truncate(given.text.trim(), QUESTION_LIMITS.answer) };
      const request = await this.resumptions.request(run, item, answer);
      await this.db.sql`
        UPDATE questions SET status = 'answered', answer = ${answer.text}, request_id = ${request.id},
          settled_by = ${answer.by}, settled_at = now()
        WHERE run_id = ${runId}`;
      await this.lifecycle.record(run, 'question.answered', answer.by, `was answered, and goes on as ${request.id}`);
      await this.finish(locked, answer.by, request);
      return request.id;
    });
  }

  /** Closes a question that nobody will answer. Its work is not taken up again. */
  dismiss(orgId: string, runId: string, by: string): Promise<void> {
    return this.db.transaction(async () => {
      const locked = await this.lock(orgId, runId);
      if (locked.question.status === 'closed' || locked.question.lapse) return;
      assertOpen(locked);
      await this.close(locked, by, `${by} dismissed it`);
    });
  }

  /** Closes the questions whose item is closed or gone, or whose work a later run has taken up. */
  async sweep(): Promise<void> {
    const lapsed = await this.db.sql<Question>`
      SELECT q.org_id, q.run_id FROM ${FROM_QUESTIONS} WHERE q.status = 'open' AND ${LAPSE} IS NOT NULL`;
    for (const { orgId, runId } of lapsed) {
      await this.db.transaction(async () => {
        const locked = await this.lock(orgId, runId);
        const { question, run, item } = locked;
        if (!question.lapse) return;
        // The work was not done, so the route may fire again once the item is reopened.
        if (question.lapse !== 'superseded' && item) await this.claims.releaseOfRun(item.id, run.id);
        await this.close(locked, PARALLAX, LAPSES[question.lapse]);
      });
    }
  }

  private async close(locked: LockedQuestion, by: string, reason: string): Promise<void> {
    await this.db.sql`
      UPDATE questions SET status = 'closed', reason = ${reason}, settled_by = ${by}, settled_at = now()
      WHERE run_id = ${locked.run.id}`;
    await this.lifecycle.record(locked.run, 'question.closed', by, `no longer waits for an answer, since ${reason}`);
    await this.finish(locked, by);
  }

  private async finish({ run, item }: LockedQuestion, by: string, request?: WorkRequest): Promise<void> {
    const others = await this.db.sql`
      SELECT FROM questions WHERE project_uid = ${item?.projectUid} AND item_id = ${run.itemId} AND status = 'open'`;
    const keepsLabel = others.length > 0;
    if (!keepsLabel && item?.watched && labelsQuestion(run))
      await this.effects.plan(run, [{ kind: 'labels', add: [], remove: [NEEDS_ANSWER_LABEL] }]);
    await this.settled.emit({ run, by, request, keepsLabel });
    await this.oldestOpen.clear();
  }

  /** Takes the locks in routing's order: the project, the item and then the question. The run has ended, and needs none. */
  private async lock(orgId: string, runId: string): Promise<LockedQuestion> {
    const [found] = await this.db.sql<Question>`SELECT * FROM questions WHERE org_id = ${orgId} AND run_id = ${runId}`;
    if (!found) throw notFound('question', runId);
    if (found.projectUid) await this.projects.lock(found.projectUid);
    const item = found.itemId ? await this.items.lock(found.itemId) : undefined;
    const question = await this.db.one<LockedQuestion['question']>`
      SELECT q.*, ${LAPSE} AS lapse FROM ${FROM_QUESTIONS} WHERE q.run_id = ${runId} FOR NO KEY UPDATE OF q`;
    return { question, item, run: await this.runs.get(orgId, runId) };
  }
}

function assertOpen({ question: { status, settledBy, reason, lapse } }: LockedQuestion): void {
  if (status === 'answered') throw conflict('already_answered', `${settledBy} has already answered this question.`);
  const why = reason ?? (lapse && LAPSES[lapse]);
  if (why) throw conflict('question_closed', `The question no longer waits for an answer, since ${why}.`);
}
