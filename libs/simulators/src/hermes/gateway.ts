import type { HermesDialect } from './dialect.js';
import { Execution, type Submission } from './execution.js';
import type { Profile } from './profile.js';
import { HermesRun } from './run.js';
import type { Session } from './session.js';

export interface Admission {
  execution: Execution;
  run: HermesRun;
}

/** Admits, starts and remembers runs for every profile of one listener. */
export class Gateway {
  readonly profiles = new Map<string, Profile>();
  readonly runs: HermesRun[] = [];
  /** The runs that count against the cap. */
  readonly slots = new Set<Admission>();
  /** By profile, API key and `Idempotency-Key`. */
  readonly keyed = new Map<string, Admission>();
  draining = false;
  overlaps = 0;
  private readonly admissions = new Map<string, Admission>();
  /** C only: each session's unsettled runs, oldest first. Only the first may execute. */
  private readonly sessionQueues = new Map<Session, Set<Admission>>();
  private generation = 0;

  constructor(
    readonly dialect: HermesDialect,
    readonly maxConcurrentRuns: number,
    readonly soleProfile: string | undefined,
    private readonly onStart: (run: HermesRun) => void,
  ) {}

  /** The profile whose gateway this is. */
  get owner(): Profile | undefined {
    return this.profiles.get(this.soleProfile ?? 'default');
  }

  find(profile: Profile, id: string): Admission | undefined {
    const admission = this.admissions.get(id);
    if (!admission || admission.execution.forgotten) return undefined;
    const owner = admission.execution.submission;
    return owner.profile === profile && owner.apiKey === profile.options.apiKey ? admission : undefined;
  }

  admit(submission: Submission): Admission {
    const execution: Execution = new Execution(this.dialect, submission, () => this.settle(admission));
    const admission = { execution, run: new HermesRun(execution) };
    const { id, profile, session } = submission;
    this.admissions.set(id, admission);
    this.slots.add(admission);
    this.runs.push(admission.run);
    profile.runs.push(admission.run);
    if (this.dialect === 'C')
      this.sessionQueues.set(session, (this.sessionQueues.get(session) ?? new Set<Admission>()).add(admission));
    return admission;
  }

  startIfFirst(admission: Admission): void {
    const { execution, run } = admission;
    const { profile, session } = execution.submission;
    const [first = admission] = this.sessionQueues.get(session) ?? [];
    if (first !== admission || execution.status !== 'queued') return;
    if (profile.executing.size > 0) this.overlaps += 1;
    profile.executing.add(run);
    execution.start(++this.generation);
    this.onStart(run);
  }

  restart(graceful: boolean): void {
    this.draining = false;
    // A listener may admit runs meanwhile, and those belong to the new process.
    for (const admission of [...this.admissions.values()]) {
      if (this.dialect === 'C') this.restartCanonical(admission, graceful);
      else this.restartClassic(admission, graceful);
    }
  }

  private restartClassic({ execution }: Admission, graceful: boolean): void {
    if (!graceful || this.dialect !== 'B') execution.stream.lose();
    const error = graceful ? 'Gateway shutdown interrupted the run.' : 'The gateway restarted before this run settled.';
    execution.finish({ status: 'interrupted', error });
    execution.stream.lose();
    if (this.dialect === 'A' || execution.submission.idempotencyKey === undefined) execution.forgotten = true;
  }

  private restartCanonical(admission: Admission, graceful: boolean): void {
    const { execution } = admission;
    const queued = execution.status === 'queued';
    if (graceful && queued) {
      execution.stream.emit('run.queued', { message: 'The run is pending for the next gateway process.' });
      execution.stream.end();
    }
    execution.stream.lose();
    execution.survivedRestart = true;
    if (queued) execution.stream = execution.newStream();
    if (!execution.active) return;
    // The run keeps its place in the session's queue, and so blocks the session.
    execution.halt('unknown');
    this.release(admission);
  }

  private settle(admission: Admission): void {
    const { session } = admission.execution.submission;
    const queue = this.sessionQueues.get(session);
    queue?.delete(admission);
    this.release(admission);
    const [next] = queue ?? [];
    if (next) this.startIfFirst(next);
    else this.sessionQueues.delete(session);
  }

  private release(admission: Admission): void {
    admission.execution.submission.profile.executing.delete(admission.run);
    this.slots.delete(admission);
  }
}
