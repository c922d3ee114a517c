import { E_CANCELED, Semaphore } from 'async-mutex';
import { settlesWithin } from '#platform/database';
import { TrackerError } from '#sources/port';

/** GitHub allows an account 100 requests at once, and two servers stay within that. */
export const SLOTS = { answering: 32, silent: 16 };
type Pool = keyof typeof SLOTS;

/** A request is overdue after this many times the credential's usual answer time. */
const PATIENCE = { times: 4, leastMs: 500 };

/** Projects that have missed this many answers take turns as equals, so that none waits for ever. */
const MOST_MISSES = 3;

/** What is known of one project's requests. */
export class Sender {
  answers = 0;
  /** How many times in a row it got no answer. */
  misses = 0;
  /** Whether a request of it is waiting for a slot of the silent projects. */
  isQueued = false;
}

export interface SlotRequest<Answer> {
  isWrite: boolean;
  /** Whether the tracker has lately pushed back. Throws while the credential is rate-limited. */
  mustGoAlone(): Promise<boolean>;
  send(signal: AbortSignal): Promise<Answer>;
}

const notSent = (why: string) => new TrackerError('transient', `The request was not sent, because ${why}.`);

/**
 * Bounds one credential's requests in flight on this server. Projects that get no answers have slots of their own, so
 * they never take those of the others. A project gets there by one request that fails after a long wait, or by a read
 * that is overdue while another project waits. Such a read is given up and sent again. One answer brings the project back.
 */
export class RequestSlots {
  private readonly pools = { answering: new Semaphore(SLOTS.answering), silent: new Semaphore(SLOTS.silent) };
  /** The requests that wait for a slot of the answering projects. */
  private readonly waiting = new Set<{ sender: Sender }>();
  private usualMs = 250;
  private isClosed = false;

  async run<Answer>(sender: Sender, request: SlotRequest<Answer>): Promise<Answer> {
    const release = await this.takeAnsweringSlot(sender, request);
    const sent = release && (await this.send(sender, request, !request.isWrite).finally(release));
    if (sent) return sent.answer;
    const releaseSilent = await this.takeSilentSlot(sender, request);
    return (await this.send(sender, request, false).finally(releaseSilent))!.answer;
  }

  /** Refuses the requests that wait for a slot, now and later. */
  close(): void {
    this.isClosed = true;
    for (const pool of Object.values(this.pools)) pool.cancel();
  }

  /** Undefined when the project is silent, or has become so during the wait. */
  private async takeAnsweringSlot(sender: Sender, request: SlotRequest<unknown>) {
    if (sender.misses) return undefined;
    const waiter = { sender };
    this.waiting.add(waiter);
    const release = await this.take('answering', request).finally(() => this.waiting.delete(waiter));
    if (!sender.misses) return release;
    release();
    return undefined;
  }

  /** Only one request of a project waits here. The others fail at once, so that they hold no queue's workers. */
  private async takeSilentSlot(sender: Sender, request: SlotRequest<unknown>) {
    if (!this.pools.silent.isLocked()) return this.take('silent', request, -sender.misses);
    if (sender.isQueued) throw notSent("the tracker has not answered the project's earlier ones");
    sender.isQueued = true;
    return this.take('silent', request, -sender.misses).finally(() => (sender.isQueued = false));
  }

  /** A request that must go alone takes every slot of its pool. The limits are read again after the wait, since they may have changed. */
  private async take(name: Pool, request: SlotRequest<unknown>, priority = 0): Promise<() => void> {
    const pool = this.pools[name];
    const stopping = 'the server is stopping';
    const isAlone = await request.mustGoAlone();
    if (this.isClosed && pool.isLocked()) throw notSent(stopping);
    const [, release] = await pool.acquire(isAlone ? SLOTS[name] : 1, priority).catch((error: unknown) => {
      throw error === E_CANCELED ? notSent(stopping) : error;
    });
    try {
      if (!(await request.mustGoAlone()) || isAlone) return release;
    } catch (error) {
      release();
      throw error;
    }
    release();
    return this.take(name, request, priority);
  }

  /** Undefined when the request was given up. */
  private async send<Answer>(sender: Sender, request: SlotRequest<Answer>, mayGiveUp: boolean) {
    const { answers, misses } = sender;
    const noteMiss = () => {
      if (sender.answers === answers) sender.misses = Math.min(misses + 1, MOST_MISSES);
    };
    const patienceMs = Math.max(PATIENCE.leastMs, PATIENCE.times * this.usualMs);
    const sentAt = performance.now();
    const controller = new AbortController();
    const sending = request.send(controller.signal);
    while (mayGiveUp && !(await settlesWithin(sending, patienceMs))) {
      if (![...this.waiting].some((waiter) => waiter.sender !== sender && !waiter.sender.misses)) continue;
      controller.abort();
      noteMiss();
      return undefined;
    }

    const noteAnswer = () => {
      sender.answers++;
      sender.misses = 0;
    };
    try {
      const answer = await sending;
      this.usualMs += (performance.now() - sentAt - this.usualMs) / 8;
      noteAnswer();
      return { answer };
    } catch (error) {
      const isOutage = error instanceof TrackerError && error.kind === 'transient';
      if (isOutage && performance.now() - sentAt > patienceMs) noteMiss();
      else noteAnswer();
      throw error;
    }
  }
}
