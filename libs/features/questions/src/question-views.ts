import { Injectable } from '@nestjs/common';
import { NeedSource, oldestOf, type NeedsOfKind } from '#admin/insight';
import { andWhen, Database, sql } from '#platform/database';
import { notFound } from '#platform/http';
import { FROM_QUESTIONS, IS_OPEN_QUESTION, LAPSE, LAPSES, type Question } from './question-sql.js';
import type { QuestionDto, QuestionQuery } from './question.dto.js';

const STATUS = sql`CASE WHEN ${LAPSE} IS NULL THEN q.status ELSE 'closed' END`;

type QuestionFilter = Pick<QuestionQuery, 'status' | 'since'> & { runIds?: string[]; beforePlace?: number };

/** Reads questions for people. One that has lapsed is shown as closed at once, before a sweep has stored that. */
@Injectable()
export class QuestionViews extends NeedSource {
  constructor(private readonly db: Database) {
    super();
  }

  async get(orgId: string, runId: string): Promise<QuestionDto> {
    const [found] = await this.list(orgId, { runIds: [runId] }, 1);
    if (!found) throw notFound('question', runId);
    return found.question;
  }

  async find(orgId: string, limit: number): Promise<NeedsOfKind[]> {
    const open = sql`
      SELECT q.run_id AS id, q.asked_at AS since FROM ${FROM_QUESTIONS} WHERE q.org_id = ${orgId} AND ${IS_OPEN_QUESTION}`;
    const { rows, total } = await oldestOf(this.db, open, limit);
    const found = total ? await this.list(orgId, { runIds: rows.map(({ id }) => id) }, limit) : [];
    const needs = found.map(({ question }) => {
      const { runId: id, title, agentProfile, text, askedAt: since } = question;
      return { id, title, detail: `${agentProfile} asks: ${text}`, since, question, about: { runId: id } };
    });
    return [{ kind: 'open_question', needs, total }];
  }

  /** Newest first. Each comes with its `place`, for paging. */
  async list(orgId: string, { status, since, runIds, beforePlace }: QuestionFilter, limit: number) {
    const rows = await this.db.sql<QuestionDto & Pick<Question, 'lapse'> & { place: number }>`
      SELECT q.place, q.run_id, ${STATUS} AS status, r.question AS text, r.agent_profile, r.title, r.project_id,
        r.trigger->>'ref' AS ref, nullif(r.trigger->>'url', '') AS url, q.asked_at, q.answer, q.reason, q.settled_by,
        q.settled_at, q.request_id, (SELECT run_id FROM requests WHERE id = q.request_id) AS resumed_run_id, ${LAPSE} AS lapse
      FROM ${FROM_QUESTIONS} WHERE q.org_id = ${orgId}
        ${andWhen(status, sql`${STATUS} = ${status}`)}
        ${andWhen(since, sql`q.asked_at >= ${since}`)}
        ${andWhen(runIds, sql`q.run_id = ANY(${runIds})`)}
        ${andWhen(beforePlace, sql`q.place < ${beforePlace}`)}
      ORDER BY q.place DESC LIMIT ${limit}`;
    return rows.map(({ place, lapse, ...question }) => ({
      place,
      question: lapse ? { ...question, reason: LAPSES[lapse] } : question,
    }));
  }
}
