import { Injectable } from '@nestjs/common';
import { Agents } from '#domain/fleet';
import type { Run } from '#domain/runs';
import { IS_OPEN, LineView, type ViewedRequest, type Wait } from '#pipeline/agent-lock';
import { Database, sql } from '#platform/database';
import type { Decision } from '#platform/events';
import { mentionsIn, normalizeName } from '#rules';
import type { MessageDto, MessageWaitDto } from './channel.dto.js';
import { channelOf, refOfChannel } from './channels.js';

/** The `seq` of the last message that was merged into `requests q`. */
const LAST_SEQ = sql`coalesce((q.work->'occurrences'->-1->>'id')::integer, 0)`;

/** What routing made of a message for one agent, or for the channel as a whole. */
interface Routed {
  ref: string;
  decision: Decision | null;
  dropReason: string | null;
}

function describeWait({ agentProfile }: ViewedRequest, { code, reason }: Wait): string {
  const agent = agentProfile ?? 'An agent';
  if (code === 'next') return `${agent} is about to start.`;
  if (code === 'agent-busy' || code === 'item-in-flight') return `${agent} answers once its current run has ended.`;
  if (code === 'held') return `${agent} answers once a person releases the request: ${reason}.`;
  return `${agent} cannot answer yet: ${reason}.`;
}

/** Says why the agents that were addressed in a channel have not answered. It stores nothing, so it is never out of date. */
@Injectable()
export class MessageWaits {
  constructor(
    private readonly db: Database,
    private readonly agents: Agents,
    private readonly lines: LineView,
  ) {}

  /** The reads follow a message's way, so one that moves on between two of them is found by the later one. */
  async of(orgId: string, channel: string): Promise<MessageWaitDto[]> {
    const waits = [
      ...(await this.unrouted(orgId, channel)),
      ...(await this.inLine(orgId, channel)),
      ...(await this.running(orgId, channel)),
    ];
    return waits.sort((a, b) => a.seq - b.seq);
  }

  /** The agents that the channel's last message addresses in vain, if a person wrote it. */
  private async unrouted(orgId: string, channel: string): Promise<MessageWaitDto[]> {
    const [last] = await this.db.sql<Pick<MessageDto, 'seq' | 'kind' | 'body'>>`
      SELECT seq, kind, body FROM messages WHERE org_id = ${orgId} AND channel = ${channel} ORDER BY seq DESC LIMIT 1`;
    if (last?.kind !== 'person') return [];
    const { seq, body } = last;
    const mentioned = new Set(mentionsIn(body).map(normalizeName));
    const addressed = (await this.agents.list(orgId))
      .map(({ profile }) => profile)
      .filter((profile) => channel === channelOf(profile) || mentioned.has(normalizeName(profile)));
    const refs = [undefined, ...addressed].map((profile) => refOfChannel(channel, profile));
    // A message raises an event in each project that listens, so the last few of a ref are read.
    const routed = await this.db.sql<Routed>`
      SELECT e.ref, e.decision, q.reason AS drop_reason FROM unnest(${refs}::text[]) wanted
      CROSS JOIN LATERAL (
        SELECT ref, decision, data FROM events WHERE org_id = ${orgId} AND lower(ref) = lower(wanted) ORDER BY id DESC LIMIT 50) e
      LEFT JOIN requests q ON q.id = e.decision->>'requestId' AND q.status = 'dropped'
      WHERE e.data->>'revision' = ${`message ${seq}`}`;

    const wait = (code: string, text: string, requestId: string | null = null) => [
      { seq, code, text, requestId, runId: null },
    ];
    if (routed.some(({ decision }) => !decision)) return wait('routing', 'The routes have yet to see the message.');
    const taken = routed.filter(({ decision }) => decision?.reason !== 'no-route');
    return addressed.flatMap((profile) => {
      // A reply to a question, and a route that names its agent by a login, have the channel's own ref.
      const own = taken.find(({ ref }) => [refOfChannel(channel, profile), refOfChannel(channel)].includes(ref));
      if (!own?.decision) return wait('no-route', `${profile} will not answer: no route starts it for this message.`);
      const { outcome, reason, detail, requestId } = own.decision;
      if (own.dropReason)
        return wait('dropped', `${profile} will not answer. Its request was dropped: ${own.dropReason}.`, requestId);
      const isSkipped = outcome === 'skipped' && reason !== 'already-waiting';
      return isSkipped ? wait('skipped', `${profile} will not answer: ${detail}.`) : [];
    });
  }

  private async inLine(orgId: string, channel: string): Promise<MessageWaitDto[]> {
    const open = await this.db.sql<{ id: string; seq: number }>`
      SELECT id, ${LAST_SEQ} AS seq FROM requests q
      WHERE org_id = ${orgId} AND ${IS_OPEN} AND split_part(ref, '/', 1) = ${refOfChannel(channel)}`;
    const seqs = new Map(open.map(({ id, seq }) => [id, seq]));
    return (await this.lines.withIds(orgId, [...seqs.keys()])).flatMap((request) => {
      const { id, wait } = request;
      if (!wait) return [];
      return { seq: seqs.get(id) ?? 0, code: wait.code, text: describeWait(request, wait), requestId: id, runId: null };
    });
  }

  private async running(orgId: string, channel: string): Promise<MessageWaitDto[]> {
    const runs = await this.db.sql<Pick<Run, 'id' | 'agentProfile' | 'status' | 'statusReason'> & { seq: number }>`
      SELECT r.id, r.agent_profile, r.status, r.status_reason, ${LAST_SEQ} AS seq FROM runs r JOIN requests q ON q.id = r.request_id
      WHERE r.org_id = ${orgId} AND r.ended_at IS NULL AND split_part(q.ref, '/', 1) = ${refOfChannel(channel)}`;
    return runs.map(({ id, agentProfile, status, statusReason, seq }) => {
      const doing = status === 'awaiting_approval' ? 'needs a person before it can go on.' : 'is working on an answer.';
      const text = [agentProfile, doing, statusReason].filter(Boolean).join(' ');
      return { seq, code: 'running', text, requestId: null, runId: id };
    });
  }
}
