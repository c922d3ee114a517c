import { Inject, Injectable, type OnModuleDestroy } from '@nestjs/common';
import { DiscoveryService } from '@nestjs/core';
import { SetupError } from '#platform/config';
import { describeFault } from '#platform/database';
import { ClockWatch } from './clock-watch.js';
import { QUEUE_NAMES } from './queue-names.js';
import { Queues } from './queues.js';
import { providersOf, Step } from './step.js';

export const SWEEP_EVERY_MS = 5000;
const LONGEST_SWEEP_MS = 60_000;

function problemOf({ worker, failures: { cause } }: Step): string | undefined {
  if (!worker.isRunning()) return `The worker of the queue "${worker.name}" has stopped.`;
  if (worker.fault) return `The queue "${worker.name}" cannot be worked: ${describeFault(worker.fault)}`;
  return cause && `Every job of the queue "${worker.name}" fails: ${cause}`;
}

/** A port to work that is done in every sweep, and has no queue. */
export abstract class SweepTask {
  abstract sweep(): Promise<void>;
}

/** Starts and stops the steps, and sweeps. */
@Injectable()
export class Pipeline implements OnModuleDestroy {
  private steps: Step[] = [];
  private nextSweep: NodeJS.Timeout | undefined;
  private sweepBeganAt: number | undefined;
  private sweepProblem: string | undefined;

  constructor(
    private readonly discovery: DiscoveryService,
    private readonly queues: Queues,
    private readonly clock: ClockWatch,
    @Inject(SweepTask) private readonly sweepTasks: SweepTask[],
  ) {}

  get hasStarted(): boolean {
    return this.steps.length > 0;
  }

  /** The recent fault, if any, that keeps work from flowing. Reading it costs no query. */
  get problem(): string | undefined {
    const { cause: refusal } = this.queues.refusedJobs;
    const isSweepStuck = performance.now() - (this.sweepBeganAt ?? Infinity) > LONGEST_SWEEP_MS;
    return (
      this.steps.map(problemOf).find(Boolean) ??
      (refusal && `The queues take no jobs: ${refusal}`) ??
      (isSweepStuck ? 'The search for waiting work has hung for a minute.' : this.sweepProblem)
    );
  }

  get isWorking(): boolean {
    return this.steps.length > 0 && this.queues.isUp && this.steps.every(({ worker }) => worker.isRunning());
  }

  /** Whether this process is sending a job or working on one. */
  get isBusy(): boolean {
    return this.queues.isSending || this.steps.some((step) => step.isBusy);
  }

  async start(): Promise<void> {
    const steps = providersOf(this.discovery, Step);
    for (const name of QUEUE_NAMES) {
      const handlers = steps.filter(({ worker }) => worker.name === name).length;
      if (handlers !== 1) throw new Error(`The queue "${name}" has ${handlers} handlers; it needs exactly one.`);
    }
    for (const { worker } of steps) {
      worker.on('error', (error) => this.queues.reportQueueError(error));
      worker.run().catch((error) => this.queues.reportQueueError(error));
    }
    await Promise.all(steps.map(({ worker }) => worker.waitUntilReady()));
    await Promise.all(steps.map(({ worker }) => worker.firstAttempt));
    const broken = steps.find(({ worker }) => worker.fault);
    if (broken) throw new SetupError(problemOf(broken));
    this.steps = steps;
    for (const step of steps) this.queues.working.set(step.worker.name, step);
    await this.keepSweeping();
  }

  async onModuleDestroy(): Promise<void> {
    clearTimeout(this.nextSweep);
    this.queues.working.clear();
    this.queues.stopping.abort();
    await Promise.all(this.steps.splice(0).map(({ worker }) => worker.close(!this.queues.isUp)));
  }

  /** The sweep uses a timer and not a job scheduler, because it has to go on after the queues are wiped. */
  private async keepSweeping(): Promise<void> {
    await this.sweep();
    if (this.steps.length) this.nextSweep = setTimeout(() => void this.keepSweeping(), SWEEP_EVERY_MS);
  }

  /** Enqueues all work that is due and has no job. It never throws. */
  async sweep(): Promise<void> {
    this.sweepBeganAt = performance.now();
    let problem: string | undefined;
    await this.clock.check().catch((error) => this.queues.reportFailure('The check of the clock', error));
    for (const step of this.steps) {
      if (!this.queues.isUp) break;
      await step.sweep().catch((error) => {
        problem ??= `The queue "${step.worker.name}" cannot find its waiting work: ${describeFault(error)}`;
        this.queues.reportFailure(`The sweep of the queue "${step.worker.name}"`, error);
      });
    }
    this.sweepProblem = problem;
    for (const task of this.sweepTasks) {
      if (!this.steps.length) break;
      await task.sweep().catch((error) => this.queues.reportFailure(`The sweep of ${task.constructor.name}`, error));
    }
    // The next sweep waits for the tasks too, so one that hangs must be reported.
    this.sweepBeganAt = undefined;
  }
}
