import { Injectable, Logger, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { Database, describeFault, Installation, NO_NOTIFICATIONS, settlesWithin, Signals } from '#platform/database';
import { Deployment } from '#platform/http';
import { Pipeline, QUEUE_NAMES, Queues } from '#platform/queue';
import { messageOf } from '#rules';

/** Routing takes milliseconds, and the sweep repeats a lost wake-up within seconds. */
const STUCK_SECONDS = 120;

/** However often `/health` is asked, the storage is checked no more often than this. */
const FRESH_FOR_MS = 500;
/** A check also replaces a listening connection that gets no notifications, so one is made even if nobody asks. */
const UNASKED_EVERY_MS = 10_000;
const ANSWER_WITHIN_MS = 2500;
const HEARD_WITHIN_MS = 2000;
/** How long a check may wait in line while the database is answering others. */
const BUSY_FOR_MS = 15_000;

const SILENT_DATABASE = 'The database does not answer.';
const SILENT_REDIS = 'Redis does not answer.';

interface StorageCheck {
  result: Promise<string | undefined>;
  beganAt: number;
  endedAt?: number;
}

/** Each check resolves to what is wrong, or to undefined. */
@Injectable()
export class Health implements OnModuleInit, OnModuleDestroy {
  private readonly logger = new Logger(Health.name);
  private check: StorageCheck | undefined;
  /** The problem to report if the current check hangs at its present step. */
  private problemIfHung = SILENT_DATABASE;
  private lastFound: string | undefined;
  private logged: string | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly db: Database,
    private readonly signals: Signals,
    private readonly queues: Queues,
    private readonly pipeline: Pipeline,
    private readonly installation: Installation,
    private readonly deployment: Deployment,
  ) {}

  onModuleInit(): void {
    this.timer = setInterval(() => void this.checkUnasked(), UNASKED_EVERY_MS).unref();
  }

  onModuleDestroy(): void {
    clearInterval(this.timer);
  }

  /** Why work cannot flow through this replica. It answers within seconds, whatever hangs. */
  async problem(): Promise<string | undefined> {
    if (!this.pipeline.hasStarted) return 'The queues are not being worked.';
    const problem = this.db.diskProblem ?? (await this.flowProblem());
    if (problem !== this.logged && this.pipeline.hasStarted) {
      if (problem) this.logger.warn(`Work cannot go on. ${problem}`);
      else this.logger.log('Work goes on again.');
      this.logged = problem;
    }
    return problem;
  }

  /** A stricter and costlier `problem`, which also makes a write and reports a single stuck event. */
  async thoroughProblem(): Promise<string | undefined> {
    return (await this.problem()) ?? this.stuckWork().catch((error) => `The storage fails: ${messageOf(error)}`);
  }

  /** Caches rely on the listening connection, so it is tested even while `problem` stops at Redis. */
  private async checkUnasked(): Promise<void> {
    if (!this.queues.isUp) await this.signals.arriveWithin(HEARD_WITHIN_MS).catch(() => false);
    await this.problem();
  }

  private async flowProblem(): Promise<string | undefined> {
    if (!this.queues.isUp) return 'Redis cannot be reached.';
    return (await this.storageProblem()) ?? this.pipeline.problem;
  }

  /** All callers share one check, so a database that hangs is sent no more queries. */
  private async storageProblem(): Promise<string | undefined> {
    // A check would take the snapshot for a silent database. A snapshot that hangs is reported by the sweep.
    if (this.db.isTakingSnapshot) return this.lastFound;
    const now = performance.now();
    if (!this.check || now - (this.check.endedAt ?? now) > FRESH_FOR_MS) this.check = this.begin();
    const { result, beganAt } = this.check;
    if (await settlesWithin(result, beganAt + ANSWER_WITHIN_MS - now)) return result;
    const isOnlyBusy =
      this.problemIfHung !== SILENT_REDIS &&
      this.db.hasAnsweredWithin(ANSWER_WITHIN_MS) &&
      performance.now() - beganAt < BUSY_FOR_MS;
    return isOnlyBusy ? this.lastFound : this.problemIfHung;
  }

  private begin(): StorageCheck {
    const result = this.checkStorage().catch((error) => `The database fails: ${describeFault(error)}`);
    const check: StorageCheck = { result, beganAt: performance.now() };
    void result.then((found) => {
      this.lastFound = found;
      check.endedAt = performance.now();
    });
    return check;
  }

  /** On the embedded database, each round of queries waits for the transactions that are in line, so there are only two rounds. */
  private async checkStorage(): Promise<string | undefined> {
    this.problemIfHung = SILENT_DATABASE;
    const queueProblem = this.pausedQueue().catch((error) => `The queues cannot be read: ${describeFault(error)}`);
    const { isReadOnly } = await this.db.one<{ isReadOnly: boolean }>`
      SELECT current_setting('transaction_read_only')::boolean AS is_read_only`;
    if (isReadOnly) return 'The database is read-only.';
    if (!(await this.signals.arriveWithin(HEARD_WITHIN_MS))) return NO_NOTIFICATIONS;
    if (this.queues.areInRedis) this.problemIfHung = SILENT_REDIS;
    return queueProblem;
  }

  private async pausedQueue(): Promise<string | undefined> {
    const [name] = await this.queues.readPaused(this.deployment.settings.databaseUrl ? undefined : QUEUE_NAMES.length);
    return name && `The queue "${name}" is paused. Resume it in Bull Board, at /queues.`;
  }

  private async stuckWork(): Promise<string | undefined> {
    await this.installation.tryWrite();
    const [stuck] = await this.db.sql<{ id: number }>`
      SELECT id FROM events WHERE decision IS NULL AND created_at < now() - ${STUCK_SECONDS} * interval '1 s' LIMIT 1`;
    return stuck && `Event ${stuck.id} has waited more than ${STUCK_SECONDS} s for routing.`;
  }
}
