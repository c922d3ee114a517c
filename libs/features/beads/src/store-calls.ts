import { setMaxListeners } from 'node:events';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { Runners } from '#domain/fleet';
import { Database, json, signal, Signals, sql } from '#platform/database';
import { beadsAnswerSchema, cleanText, type BeadsOperation, type BeadsResult } from '#rules';
import { TrackerError, type StoreLink } from '#sources/port';
import { StoreOffers } from './store-offers.js';
import type { StoreAnswerDto, StoreCallDto, StorePollDto } from './store-protocol.dto.js';

const PICK_UP_MS = 10_000;
const ANSWER_MS = 60_000;
const POLL_SECONDS = 25;
const MOST_ANSWER_BYTES = 128 * 2 ** 20;

const callsTopic = (orgId: string, runnerId: string) => `store-calls/${orgId}/${runnerId}`;
const answerTopic = (id: number) => `store-answer/${id}`;

/**
 * Carries an operation to the runner that has the store, and its answer back. Both go through a row, so the caller
 * and the runner may be at different replicas, and neither holds a connection while it waits.
 */
@Injectable()
export class StoreCalls implements OnModuleDestroy {
  private readonly stopping = new AbortController();

  constructor(
    private readonly db: Database,
    private readonly signals: Signals,
    private readonly runners: Runners,
    private readonly offers: StoreOffers,
  ) {
    // Every runner that polls listens to it.
    setMaxListeners(0, this.stopping.signal);
  }

  linkFor(orgId: string): StoreLink {
    return (store, operation, stop) => this.call(orgId, store, operation, stop);
  }

  onModuleDestroy(): void {
    this.stopping.abort();
  }

  /** Failures are `TrackerError`s. */
  async call(orgId: string, store: string, operation: BeadsOperation, stop?: AbortSignal): Promise<BeadsResult> {
    const runnerId = await this.offers.runnerOf(orgId, store);
    if (!runnerId) {
      const advice = 'Start the runner that has it, or name it under "beads" in that runner\'s config.';
      throw new TrackerError('transient', `No runner in contact has the beads store "${store}". ${advice}`);
    }
    const { id } = await this.db.one<{ id: number }>`
      INSERT INTO store_calls (org_id, runner_id, store, operation, expires_at)
      VALUES (${orgId}, ${runnerId}, ${store}, ${json(operation)}, now() + ${ANSWER_MS} * interval '1 ms')
      RETURNING id, ${signal(sql`${callsTopic(orgId, runnerId)}`)}`;
    const packed = await this.answerTo(id, stop).finally(
      // This also removes the calls of any server that died while it waited.
      () => this.db.sql`DELETE FROM store_calls WHERE id = ${id} OR expires_at < now() - interval '1 minute'`,
    );
    if (!packed) throw new TrackerError('transient', `The runner that has the beads store "${store}" does not answer.`);

    const text = await promisify(gunzip)(Buffer.from(packed, 'base64'), { maxOutputLength: MOST_ANSWER_BYTES });
    const { data: answer } = beadsAnswerSchema.safeParse(JSON.parse(text.toString()));
    if (!answer) throw new TrackerError('transient', `The answer of the beads store "${store}" cannot be read.`);
    if ('error' in answer)
      throw new TrackerError(answer.isPermanent ? 'permanent' : 'transient', cleanText(answer.error));
    return answer;
  }

  /** Waits for the runner's next calls. One that the runner does not list as held was lost, and is sent again. */
  async next(orgId: string, { runnerId, stores, holding }: StorePollDto, hangUp: AbortSignal): Promise<StoreCallDto[]> {
    await this.offers.renew(orgId, runnerId, [...new Set(stores)]);
    if (!stores.length) return [];
    const look = async () => {
      const calls = await this.db.sql<StoreCallDto>`
        UPDATE store_calls SET is_taken = true
        WHERE org_id = ${orgId} AND runner_id = ${runnerId} AND NOT is_answered AND expires_at > now() AND id <> ALL(${holding})
        RETURNING id, store, operation, (extract(epoch FROM expires_at - now()) * 1000)::integer AS within_ms`;
      return calls.length ? calls.sort((a, b) => a.id - b.id) : undefined;
    };
    const seconds = Math.min(POLL_SECONDS, this.runners.times.longestPollSeconds);
    return (await this.waitFor(look, callsTopic(orgId, runnerId), seconds * 1000, hangUp)) ?? [];
  }

  /** Stores a part of an answer. An answer that nobody waits for any more is ignored. */
  async takeAnswer(orgId: string, { runnerId, callId, part, parts, data }: StoreAnswerDto): Promise<void> {
    await this.db.sql`
      UPDATE store_calls SET parts = parts[1:${part - 1}] || ${data}::text, is_answered = ${part === parts}
      WHERE id = ${callId} AND org_id = ${orgId} AND runner_id = ${runnerId} AND NOT is_answered
      RETURNING ${signal(sql`${answerTopic(callId)}`)}`;
  }

  private async answerTo(id: number, stop: AbortSignal | undefined): Promise<string | undefined> {
    const look = async () => {
      const [call] = await this.db.sql<{ parts: string[] }>`
        SELECT parts FROM store_calls WHERE id = ${id} AND is_answered`;
      return call?.parts.join('');
    };
    const prompt = await this.waitFor(look, answerTopic(id), PICK_UP_MS, stop);
    if (prompt) return prompt;
    const taken = await this.db.sql`SELECT FROM store_calls WHERE id = ${id} AND is_taken`;
    return taken.length ? this.waitFor(look, answerTopic(id), ANSWER_MS - PICK_UP_MS, stop) : undefined;
  }

  private async waitFor<Found>(look: () => Promise<Found | undefined>, topic: string, ms: number, stop?: AbortSignal) {
    const stops = stop ? [this.stopping.signal, stop] : [this.stopping.signal];
    return stops.some(({ aborted }) => aborted) ? undefined : this.signals.waitFor(topic, ms, stops, look);
  }
}
