import { Injectable } from '@nestjs/common';
import type { Project } from '#domain/projects';
import { Requests, type WorkRequest } from '#pipeline/agent-lock';
import { AgentAccounts } from '#pipeline/collectors';
import type { RaisedEvent, Replies } from '#pipeline/routing';
import { Database, json } from '#platform/database';
import { PARALLAX, type Decision } from '#platform/events';
import { ANSWER_REASON, QUESTION_LIMITS, truncate } from '#rules';
import { FROM_QUESTIONS, IS_OPEN_QUESTION, type Question } from './question-sql.js';
import { Questions } from './questions.js';

/** A comment that was read from a tracker is ours only if it carries our mark. Otherwise it is the agent's, under its own account. */
const isPostedByUs = ({ actor, cause }: RaisedEvent) => actor === PARALLAX || !['poll', 'read'].includes(cause);

/** Decides which comments and messages answer a question. Routing calls it once for each, in the order of the log. */
@Injectable()
export class QuestionReplies implements Replies {
  constructor(
    private readonly db: Database,
    private readonly questions: Questions,
    private readonly requests: Requests,
    private readonly accounts: AgentAccounts,
  ) {}

  awaitedSince({ uid }: Project): Promise<Date | undefined> {
    return this.questions.openSince(uid);
  }

  async take(project: Project, event: RaisedEvent & { id: number }): Promise<Decision | undefined> {
    const [reply] = event.data.occurrences ?? [];
    if (!reply) return undefined;
    const open = await this.questionsFor(project, event, reply.author, reply.label);
    const { own } = event.data;
    if (own) {
      // Comments are routed in the tracker's order, so this tells a reply from an earlier comment without comparing clocks.
      if (open.some(({ runId }) => runId === own.runId) && isPostedByUs(event))
        await this.questions.beginTakingReplies(own.runId);
      return undefined;
    }
    const question = open.find(({ takesReplies }) => takesReplies);
    if (!question) return undefined;
    const { orgId, runId } = question;
    const obstacle = await this.obstacleToReply(project, event);
    if (obstacle)
      return { outcome: 'skipped', reason: 'not-an-answer', detail: `it does not answer ${runId}, since ${obstacle}` };
    const answer = { text: reply.body, by: reply.author, eventId: event.id };
    const requestId = await this.questions.answer(orgId, runId, answer);
    return { outcome: 'dispatched', reason: ANSWER_REASON, detail: `it answers the question of ${runId}`, requestId };
  }

  async addToAnswer(project: Project, event: RaisedEvent, open: WorkRequest[]): Promise<Decision | undefined> {
    const request = open.find(({ work }) => work.resumes);
    const resumes = request?.work.resumes;
    const last = resumes?.exchanges.at(-1);
    const [reply] = event.data.occurrences ?? [];
    if (!request || !resumes || !last || !reply) return undefined;
    if (event.data.own || (await this.obstacleToReply(project, event))) return undefined;
    const answer = truncate(`${last.answer}\n\n${reply.author} added:\n\n${reply.body.trim()}`, QUESTION_LIMITS.answer);
    request.work = {
      ...request.work,
      resumes: { ...resumes, exchanges: resumes.exchanges.with(-1, { ...last, answer }) },
    };
    await this.requests.update(request);
    const detail = `it is added to the answer for ${resumes.runId}`;
    return { outcome: 'noted', reason: ANSWER_REASON, detail, requestId: request.id };
  }

  /**
   * The open questions that the event could answer, newest first. A message that no route wants is on no agent's item. It
   * answers a question in its channel only if its author's message started the run.
   */
  private questionsFor({ uid }: Project, { itemId, data }: RaisedEvent, author: string, channel: string) {
    const isUnaddressed = data.type === 'message' && !data.only?.length;
    return this.db.sql<Question>`
      SELECT q.* FROM ${FROM_QUESTIONS} JOIN requests asked ON asked.id = r.request_id
      WHERE q.project_uid = ${uid} AND ${IS_OPEN_QUESTION} AND (q.item_id = ${itemId} OR (${isUnaddressed}::boolean
        AND asked.work->'occurrences' @> ${json([{ type: 'message', author, label: channel }])}::jsonb))
      ORDER BY q.place DESC`;
  }

  private async obstacleToReply(project: Project, { data }: RaisedEvent): Promise<string | undefined> {
    const [reply] = data.occurrences ?? [];
    if (!reply?.trusted) return 'its author is not trusted';
    if (reply.isBot) return 'a bot wrote it';
    if (await this.accounts.loginOf(project, reply.author)) return "it comes from an agent's account";
    return reply.body.trim() ? undefined : 'it has no text';
  }
}
