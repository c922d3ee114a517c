import { Mutex } from 'async-mutex';
import { ItemReads, type Project, type WantedRead } from '#domain/projects';
import { backoffMs, EVERY_KEY_AT_ONCE, Handles, Queues, Step } from '#platform/queue';
import { TrackerError } from '#sources/port';
import { ItemReader } from './item-reader.js';
import { ITEMS_AT_ONCE, ReadOrder } from './side-by-side.js';

/** The reads of one project that are under way in this process. */
class Reading {
  /** By key. An item has one read at a time, which keeps its changes in order. */
  readonly underWay = new Map<string, Promise<void>>();
  readonly order = new ReadOrder();
  /** The reads are stored one at a time, since each would hold a connection while it waited for the project's lock. */
  readonly storing = new Mutex();
  /** Some reads may be due that have not been begun. */
  hasMore = true;
  failure: { error: unknown } | undefined;
  /** Ends the handler's wait, when a read has ended or another has been asked for. */
  notify = (): void => undefined;
}

/** Reads the items that a project was asked to read again, several at a time. The key is its uid. */
@Handles('collect', EVERY_KEY_AT_ONCE)
export class CollectStep extends Step {
  private readonly readings = new Map<string, Reading>();

  constructor(
    private readonly queues: Queues,
    private readonly reads: ItemReads,
    private readonly reader: ItemReader,
  ) {
    super();
  }

  async sweep(): Promise<void> {
    for (const uid of await this.reads.projectsWithDueReads()) this.queues.wake('collect', uid);
  }

  /** A read that is asked for now begins at once, beside those that are under way. */
  override absorb(uid: string): boolean {
    this.readings.get(uid)?.notify();
    return super.absorb(uid);
  }

  protected async handle(uid: string): Promise<void> {
    const reading = new Reading();
    this.readings.set(uid, reading);
    try {
      do {
        const notified = new Promise<void>((resolve) => (reading.notify = resolve));
        if (!(await this.beginDueReads(uid, reading))) break;
        await notified;
      } while ((reading.underWay.size || reading.hasMore) && !reading.failure && !this.isStopping);
    } finally {
      await Promise.all(reading.underWay.values());
      this.readings.delete(uid);
    }
    if (reading.failure) throw reading.failure.error;
  }

  /** Returns whether there is anything to wait for. */
  private async beginDueReads(uid: string, reading: Reading): Promise<boolean> {
    const { underWay } = reading;
    const beingRead = [...underWay.keys()];
    const room = ITEMS_AT_ONCE - beingRead.length;
    if (!room) return true;
    const due = await this.reads.next(uid, room, beingRead);
    reading.hasMore = due.length === room;
    for (const { wanted, project } of due) {
      // Until the first poll has ended, nothing says what is backlog.
      if (!project.watchedSince || project.removedAt) return false;
      const done = this.readAndStore(reading, project, wanted, project.watchedSince)
        .catch((error: unknown) => void (reading.failure ??= { error }))
        .finally(() => {
          underWay.delete(wanted.key);
          reading.notify();
        });
      underWay.set(wanted.key, done);
    }
    return beingRead.length + due.length > 0;
  }

  private async readAndStore(reading: Reading, project: Project, wanted: WantedRead, watchedSince: Date) {
    const isLone = () => reading.underWay.size === 1 && !reading.hasMore;
    try {
      const isStored = await reading.order.inTurn(
        this.reader.read(project, wanted, watchedSince),
        (found) => found && reading.storing.runExclusive(() => this.reader.store(found, isLone())),
      );
      // The project has changed, and the read is still due.
      if (!isStored) this.queues.wake('collect', project.uid);
    } catch (error) {
      if (error instanceof TrackerError && this.isStopping) return;
      const until = error instanceof TrackerError && error.notBefore;
      const delayMs = until ? until.getTime() - Date.now() + 1 : backoffMs(wanted.failures);
      await this.reads.postpone(project.uid, wanted, delayMs);
      if (!(error instanceof TrackerError)) throw error;
      if (!wanted.failures) this.logger.warn(`Reading ${wanted.key} will be tried again: ${error.message}`);
    }
  }
}
