import { setMaxListeners } from 'node:events';
import { messageOf } from '#rules';
import { assignmentSchema, waitAtMost, type Assignment } from '#runner/executors';
import type { AssignmentDto, HeldRunDto, WorkDto } from '#sdk';
import { HeldRun, type RunServices } from './held-run.js';
import type { Roster } from './roster.js';
import { RunDriver } from './run-driver.js';
import type { RunRecord } from './run-record.js';

const FLUSH_MS = 2000;
const REMEMBERED_RUNS = 1000;

interface Holding {
  driver: RunDriver;
  driven: Promise<void>;
  released: Promise<void>;
}

/** Every run in the journal. A run is removed once it is over, and the server has its result or does not know it. */
export class HeldRuns {
  /** Called when `activeCount` may have changed. */
  onChange?: () => void;
  private readonly holdings = new Map<string, Holding>();
  /** The runs that were removed lately. An assignment that arrives again must not start one a second time. */
  private readonly recent = new Set<string>();
  private readonly stopReporting = new AbortController();
  private lastOrder = 0;

  constructor(
    private readonly roster: Roster,
    private readonly services: RunServices,
  ) {
    setMaxListeners(0, this.stopReporting.signal);
  }

  get holding(): HeldRunDto[] {
    return this.drivers().map(({ run }) => ({ runId: run.id, controlsSeen: run.record.controlsSeen }));
  }

  get hasHeardFromServer(): boolean {
    return this.services.hasHeardFromServer;
  }

  get activeCount(): number {
    return this.drivers().filter(({ run }) => !run.record.isOver).length;
  }

  resume(records: RunRecord[]): void {
    this.lastOrder = records.at(-1)?.order ?? 0;
    for (const { request, begun, isOver } of records)
      if (!isOver) this.services.lanes.reserve(request.runId, begun?.checkpoint);
    for (const run of records.map((record) => new HeldRun(record, this.services))) this.hold(run);
  }

  /** Resolves once the work is in the journal, with whether any of it was new. */
  async take({ assignments, controls }: WorkDto): Promise<boolean> {
    const changed = new Set<HeldRun>();
    for (const assignment of assignments) {
      if (this.holdings.has(assignment.runId) || this.recent.has(assignment.runId)) continue;
      changed.add(this.hold(new HeldRun(this.recordOf(assignment), this.services)));
    }
    for (const control of controls) {
      const run = this.holdings.get(control.runId)?.driver.run;
      if (run?.take(control)) changed.add(run);
    }
    if (!this.services.hasHeardFromServer) this.wake();
    this.services.hasHeardFromServer = true;
    await Promise.all([...changed].map((run) => run.writer.save()));
    return changed.size > 0;
  }

  /** Makes every run check the config again, and the runs ahead of it. */
  wake(): void {
    for (const { run } of this.drivers()) run.wakeup.wake();
  }

  /** Call once `shutdown` has aborted. */
  async stop(): Promise<void> {
    const holdings = [...this.holdings.values()];
    this.wake();
    await Promise.all(holdings.map(({ driven }) => driven));
    for (const { driver } of holdings) driver.run.reporter.flush();
    const released = Promise.all(holdings.map((holding) => holding.released));
    await waitAtMost(FLUSH_MS, released);
    this.stopReporting.abort();
    await released;
  }

  private hold(run: HeldRun): HeldRun {
    const driver = new RunDriver(run, this.roster, () => this.drivers(), this.services);
    const complain = (error: unknown) => run.logger.error(`Run ${run.id}: ${messageOf(error)}`);
    // The driver starts only after the caller has added the other runs and controls of the same poll.
    const driven = Promise.resolve()
      .then(() => driver.drive())
      .catch(complain)
      .finally(() => {
        this.wakeWaiting();
        this.onChange?.();
      });
    this.holdings.set(run.id, { driver, driven, released: this.release(run, driven).catch(complain) });
    this.onChange?.();
    return run;
  }

  private async release(run: HeldRun, driven: Promise<void>): Promise<void> {
    const delivery = await run.reporter.deliver(this.stopReporting.signal);
    if (delivery === 'unknown_run') {
      run.logger.warn(`The server does not know run ${run.id}, so it is stopped and dropped.`);
      await run.cancel();
    }
    await driven;
    const isDone = delivery !== 'stopped' && run.record.isOver;
    if (isDone) await run.writer.remove();
    await run.writer.close();
    if (!isDone) return;

    this.holdings.delete(run.id);
    this.recent.add(run.id);
    const [oldest = ''] = this.recent;
    if (this.recent.size > REMEMBERED_RUNS) this.recent.delete(oldest);
  }

  private wakeWaiting(): void {
    for (const driver of this.drivers()) if (driver.isWaiting) driver.run.wakeup.wake();
  }

  private drivers(): RunDriver[] {
    return [...this.holdings.values()].map(({ driver }) => driver);
  }

  private recordOf(assignment: AssignmentDto): RunRecord {
    // Only the schema's fields are kept, so that the server cannot set one of the runner's own, such as `cwd`.
    const fields = Object.entries(assignment).filter(([name]) => name in assignmentSchema.shape);
    return {
      request: { model: null, sessionId: null, ...Object.fromEntries(fields) } as Assignment,
      eventId: assignment.eventId,
      order: ++this.lastOrder,
      controlsSeen: 0,
      isCanceled: false,
      answers: {},
      steers: [],
      isOver: false,
    };
  }
}
