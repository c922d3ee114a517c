import { Duplex } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { Mutex, withTimeout } from 'async-mutex';
import { isDiskFull, type Logger } from '#platform/config';
import type { DiskSpace } from '../disk-space.js';
import type { Engine } from './engine.js';
import * as wire from './wire.js';

/** A wait this long means that a transaction is itself waiting for another connection, which can never be served. */
const LONGEST_WAIT_MS = 120_000;

const REOPEN_AFTER_MS = 1000;
/** An attempt costs about a second of CPU. */
const AFTER_A_FAILED_ATTEMPT_MS = 5000;

/**
 * PGlite has one session. This lends it, first come first served, to any number of ordinary `pg` clients:
 * for one query, or for a whole transaction. When the engine crashes, the clients see what they would of a Postgres
 * server: their connections break, and new ones are refused until it has recovered.
 */
export class SharedSession {
  readonly sockets = new Set<SessionSocket>();
  readonly listeners = new Set<SessionSocket>();
  readonly turn = withTimeout(
    new Mutex(),
    LONGEST_WAIT_MS,
    new Error('Timed out waiting for the embedded database: another transaction has held it for two minutes.'),
  );

  /** Why there is no engine, while there is none. */
  fault: Error | undefined;

  private readonly prepared = new Set<string>();
  private readonly closing = new AbortController();
  private recovery: Promise<void> | undefined;

  constructor(
    private engine: Engine,
    private readonly reopen: () => Promise<Engine>,
    private readonly disk: DiskSpace,
    private readonly logger: Logger,
  ) {
    this.watch(engine);
  }

  /** Makes a socket for `pg`'s `stream` option. A commit that is not durable reaches the disk with the next durable one. */
  createSocket({ isDurable }: { isDurable: boolean }): Duplex {
    return new SessionSocket(this, isDurable);
  }

  /** Only the holder of `turn` may call this. Each client prepares a statement for itself, and the session only once. */
  async exchange(batch: Buffer, isDurable: boolean): Promise<Buffer> {
    const { name, rest } = wire.preparation(batch) ?? {};
    if (name && rest && this.prepared.has(name))
      return Buffer.concat([wire.PARSED, await this.engine.execute(rest, isDurable)]);
    const reply = await this.engine.execute(batch, isDurable);
    if (name && [...wire.frames(reply)].some(wire.isParsed)) this.prepared.add(name);
    return reply;
  }

  async close(): Promise<void> {
    this.closing.abort();
    await this.recovery;
    await this.turn.acquire();
    await this.engine.close();
  }

  private watch(engine: Engine): void {
    void engine.ended.then((error) => {
      if (error && !this.closing.signal.aborted) this.recovery = this.recover(error);
    });
  }

  private async recover(error: Error): Promise<void> {
    this.logger.error(`${error.message}. What it had confirmed is safe, and it is opened again as soon as it can be.`);
    this.noteFault(error);
    this.prepared.clear();
    for (const socket of this.sockets) socket.destroy(error);
    const { signal } = this.closing;
    for (let waitMs = REOPEN_AFTER_MS; await sleep(waitMs, true, { signal }).catch(() => false);) {
      waitMs = REOPEN_AFTER_MS;
      if (isDiskFull(this.fault) && !this.disk.hasRoom) continue;
      try {
        this.watch((this.engine = await this.reopen()));
        this.fault = undefined;
        return this.logger.info('The embedded database is open again.');
      } catch (next) {
        this.noteFault(next as Error);
        waitMs = AFTER_A_FAILED_ATTEMPT_MS;
      }
    }
  }

  private noteFault(error: Error): void {
    this.fault = error;
    if (isDiskFull(error)) this.disk.noteRefusal();
  }
}

/** Stands in for `pg`'s TCP socket to a server. */
class SessionSocket extends Duplex {
  private hasStarted = false;
  private unread: Buffer = Buffer.alloc(0);
  private batch: Buffer[] = [];
  private work = Promise.resolve();
  private releaseTurn: (() => void) | undefined;

  constructor(
    private readonly session: SharedSession,
    private readonly isDurable: boolean,
  ) {
    super();
    session.sockets.add(this);
  }

  connect(): void {
    // This waits a turn of the event loop, so that a client that retries at once cannot starve the loop.
    setImmediate(() => (this.session.fault ? this.destroy(this.session.fault) : this.emit('connect')));
  }

  setNoDelay(): void {}
  setKeepAlive(): void {}
  ref(): void {}
  unref(): void {}

  override _read(): void {}

  override _write(chunk: Buffer, _encoding: string, done: () => void): void {
    if (this.hasStarted) this.receive(chunk);
    else this.push(wire.GREETING);
    this.hasStarted = true;
    done();
  }

  override _final(done: () => void): void {
    this.push(null);
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.session.sockets.delete(this);
    this.session.listeners.delete(this);
    this.after(async () => {
      if (this.releaseTurn) await this.run(wire.simpleQuery('ROLLBACK'));
    });
    done(error);
  }

  private receive(chunk: Buffer): void {
    this.unread = this.unread.length ? Buffer.concat([this.unread, chunk]) : chunk;
    for (const frame of wire.frames(this.unread)) {
      this.unread = this.unread.subarray(frame.bytes.length);
      if (wire.isTerminate(frame)) continue;
      this.batch.push(frame.bytes);
      if (!wire.endsBatch(frame)) continue;
      const batch = Buffer.concat(this.batch.splice(0));
      this.after(() => this.run(batch));
    }
  }

  private after(step: () => Promise<void>): void {
    this.work = this.work.then(step).catch((error: Error) => void this.destroy(error));
  }

  private async run(batch: Buffer): Promise<void> {
    this.releaseTurn ??= await this.session.turn.acquire();
    const reply = await this.session.exchange(batch, this.isDurable).catch((error: unknown) => {
      this.endTurn();
      throw error;
    });
    if (!wire.leavesTransactionOpen(reply)) this.endTurn();
    const own: Buffer[] = [];
    for (const frame of wire.frames(reply)) {
      if (wire.isListenDone(frame) && !this.destroyed) this.session.listeners.add(this);
      // Every listener hears every channel. Ours, and BullMQ's, check the channel's name.
      if (wire.isNotification(frame)) this.session.listeners.forEach((listener) => listener.deliver(frame.bytes));
      else own.push(frame.bytes);
    }
    this.deliver(Buffer.concat(own));
  }

  private endTurn(): void {
    this.releaseTurn?.();
    this.releaseTurn = undefined;
  }

  private deliver(bytes: Buffer): void {
    if (this.writable) this.push(bytes);
  }
}
