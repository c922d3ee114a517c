import { Worker } from 'node:worker_threads';
import pg from 'pg';
import { isDiskFull, packagePath } from '#platform/config';

const WORKER = packagePath('dist/libs/platform/database/src/embedded/pglite-worker.js');

/** The thread makes little but short-lived buffers, for which V8 would otherwise set up to 48 MB aside. */
const RESOURCE_LIMITS = { maxYoungGenerationSizeMb: 3 };

export interface EngineOptions {
  folder: string;
  progressFile?: string;
}

export interface EngineRequest {
  batch: Uint8Array;
  /** Whether a commit waits for the disk. */
  isDurable: boolean;
}

export interface EngineFault {
  cause: string;
  /** What the system last refused with, if the disk is at fault. */
  systemCode?: string | undefined;
}

/** Why the engine stopped, in the form in which a Postgres server would say it. */
export class EngineError extends pg.DatabaseError {
  constructor(readonly fault: EngineFault) {
    super(`The embedded database has stopped: ${fault.cause}`, 0, 'error');
    this.code = isDiskFull({ code: fault.systemCode }) ? '53100' : '58030';
  }
}

/** One life of PGlite's thread. It takes one request at a time. */
export class Engine {
  /** Resolves when the thread has ended, with the reason unless it was closed. */
  readonly ended: Promise<EngineError | undefined>;
  private readonly worker: Worker;
  private waiting: { resolve(reply: Uint8Array): void; reject(error: Error): void } | undefined;
  private error: EngineError | undefined;
  private hasEnded = false;

  private constructor(options: EngineOptions) {
    this.worker = new Worker(WORKER, { workerData: options, execArgv: [], resourceLimits: RESOURCE_LIMITS });
    // For good, since Node stops and starts the port whenever its only listener goes and comes.
    this.worker.on('message', (message: Uint8Array | EngineFault) => {
      if ('cause' in message) this.error ??= new EngineError(message);
      else if (!this.error) this.waiting?.resolve(message);
    });
    this.worker.on('error', ({ message }) => (this.error ??= new EngineError({ cause: message })));
    this.ended = new Promise((resolve) => {
      this.worker.on('exit', () => {
        this.hasEnded = true;
        this.waiting?.reject(this.whyEnded());
        resolve(this.error);
      });
    });
  }

  static async open(options: EngineOptions): Promise<Engine> {
    const engine = new Engine(options);
    await engine.reply();
    return engine;
  }

  async execute(batch: Buffer, isDurable: boolean): Promise<Buffer> {
    if (this.hasEnded) throw this.whyEnded();
    // A small Buffer is a view of a shared slab, all of which would be copied to the thread.
    this.worker.postMessage({ batch: new Uint8Array(batch), isDurable } satisfies EngineRequest);
    const reply = await this.reply();
    return Buffer.from(reply.buffer, reply.byteOffset, reply.byteLength);
  }

  async close(): Promise<void> {
    this.worker.postMessage(null);
    const error = await this.ended;
    if (error) throw error;
  }

  private reply(): Promise<Uint8Array> {
    return new Promise((resolve, reject) => (this.waiting = { resolve, reject }));
  }

  private whyEnded(): EngineError {
    return this.error ?? new EngineError({ cause: 'it was closed' });
  }
}
