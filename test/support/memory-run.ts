import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { newId } from '#rules';
import { Wakeup } from '#runner/executors';
import { Isolation } from '#runner/processes';

/** The runner's side of the executor port, kept in memory. */
export class MemoryRun {
  checkpoint = null;
  cursor = undefined;
  secrets = [];
  /** Nothing is confined unless its config has an `isolation`. */
  isolation = new Isolation(join(tmpdir(), 'parallax-unconfined'), false);
  isCanceled = false;
  isOutdated = false;
  entries = [];
  reports = [];
  answers = {};
  steers = [];
  /** What was sent to the server, by id. */
  files = {};
  concluded = undefined;
  wakeup = new Wakeup();
  stopper = new AbortController();
  shutdown = this.stopper.signal;

  constructor(request = {}) {
    this.request = {
      runId: newId('pxr'),
      agentProfile: 'product',
      prompt: 'Fix the bug.',
      timeoutSeconds: 600,
      approvalTimeoutSeconds: 3600,
      model: null,
      sessionId: null,
      ...request,
    };
  }

  get progress() {
    return this.reports.at(-1);
  }

  /** What the agent said, in one piece. */
  get said() {
    return this.entries.flatMap(({ kind, message }) => (kind === 'agent_message' ? message : [])).join('');
  }

  async save(checkpoint) {
    this.checkpoint = JSON.parse(JSON.stringify(checkpoint));
  }

  log(entry, cursor) {
    this.entries.push(entry);
    this.cursor = cursor ?? this.cursor;
  }

  report(progress) {
    this.reports.push(progress);
  }

  learnSecrets(secrets) {
    this.secrets = [...new Set([...this.secrets, ...secrets])];
  }

  conclude(result) {
    this.concluded ??= result;
  }

  async sendFile(id, content) {
    this.files[id] = content;
    return true;
  }

  answerTo(approvalId) {
    return this.answers[approvalId];
  }

  answer(approvalId, choice) {
    this.answers[approvalId] = choice;
    this.wakeup.wake();
  }

  steer(text) {
    this.steers.push({ seq: this.steers.length + 1, text });
    this.wakeup.wake();
  }

  cancel() {
    this.isCanceled = true;
    this.wakeup.wake();
  }

  stop() {
    this.stopper.abort();
    this.wakeup.wake();
  }

  /** The run as the next process would find it, were this one killed now. */
  afterCrash() {
    const { checkpoint, cursor, secrets, isCanceled, answers, steers, entries } = this;
    const kept = JSON.parse(JSON.stringify({ checkpoint, cursor, secrets, isCanceled, answers, steers, entries }));
    return Object.assign(new MemoryRun(this.request), kept);
  }
}
