import { isDialectBOrC } from './dialect.js';
import type { Execution, HermesRunStatus } from './execution.js';
import { ENDINGS, type WayOfGivingUp } from './giving-up.js';
import {
  type ApprovalChoice,
  approvalPrompt,
  type ApprovalRequest,
  clarifyPrompt,
  type ClarifyRequest,
  type Prompt,
} from './prompts.js';
import type { Usage } from './session.js';

export interface Spend {
  usage?: Partial<Usage>;
  /** Added to the session's estimated cost. Hermes reports no cost on the run itself. */
  costUsd?: number;
}

/** The agent's side of a run. Once the run is over its methods do nothing, so a script need not check for a stop. */
export class HermesRun {
  readonly id: string;
  readonly profile: string;
  readonly prompt: string;
  readonly body: Record<string, unknown>;
  readonly sessionId: string;
  /** As sent, even to dialect A, which ignores it. */
  readonly idempotencyKey: string | undefined;
  /** A stop is noted but not obeyed: the run goes on until the script ends it. */
  ignoreStop = false;
  private toolCalls = 0;
  /** The text that was said since the session's last message. */
  private unsaved = '';
  private readonly used: Usage = {
    input_tokens: 0,
    output_tokens: 0,
    total_tokens: 0,
    cache_read_tokens: 0,
    cache_write_tokens: 0,
  };

  constructor(private readonly execution: Execution) {
    const { submission } = execution;
    this.id = submission.id;
    this.profile = submission.profile.name;
    this.prompt = submission.prompt;
    this.body = submission.body;
    this.sessionId = submission.session.id;
    this.idempotencyKey = submission.idempotencyKey;
  }

  get status(): HermesRunStatus {
    return this.execution.status;
  }

  get active(): boolean {
    return this.execution.active;
  }

  get stopRequested(): boolean {
    return this.execution.stopRequested;
  }

  /** Epoch milliseconds. */
  get startedAt(): number | undefined {
    return this.execution.startedAt;
  }

  get endedAt(): number | undefined {
    return this.execution.endedAt;
  }

  get steers(): readonly string[] {
    return this.execution.steers;
  }

  /** The prompts that the model is given: those of the history, and then the run's own. */
  get heard(): readonly unknown[] {
    return this.execution.heard;
  }

  /** The LLM that serves it. */
  get model(): string {
    return this.execution.runtime.model;
  }

  /** How many event streams are attached now. */
  get readers(): number {
    return this.execution.stream.readerCount;
  }

  say(text: string): void {
    if (this.active) this.unsaved += text;
    this.emit('message.delta', { delta: text });
  }

  /** Sends any event as given, for those that have no method here. */
  emit(event: string, fields?: object): void {
    this.execution.emit(event, fields);
  }

  useTool(tool: string, preview: string | null = null, { error = false } = {}): void {
    this.startTool(tool, preview)(error);
  }

  /** The run carries on whatever the answer. A run that ends first also yields `timeout`. */
  requestApproval(request: ApprovalRequest): Promise<ApprovalChoice | 'timeout'> {
    const { execution } = this;
    if (!this.active) return Promise.resolve('timeout');
    const prompt = approvalPrompt(execution.dialect, execution.generation, request);
    const finishTool = this.startTool('terminal', request.command);
    execution.status = 'waiting_for_approval';
    execution.shownApproval = prompt.view;
    this.emit('approval.request', prompt.view);

    return new Promise((resolve) => {
      execution.prompts.open(prompt, request.timeoutSeconds, (choice) => {
        if (choice === null) finishTool(true);
        this.announceSettled(prompt);
        if (choice !== null) finishTool(choice === 'deny');
        // Before C, nothing resets the status after a timeout.
        if (choice !== null || execution.dialect === 'C') this.resume();
        resolve((choice as ApprovalChoice | null) ?? 'timeout');
      });
    });
  }

  /** Dialect C only. Yields the answer, or null when none came. */
  clarify(request: ClarifyRequest): Promise<string | null> {
    const { execution } = this;
    if (execution.dialect !== 'C') throw new Error(`Dialect ${execution.dialect} cannot ask for a clarification.`);
    if (!this.active) return Promise.resolve(null);
    const prompt = clarifyPrompt(execution.generation, request);
    this.emit('clarify.request', prompt.view);

    return new Promise((resolve) => {
      execution.prompts.open(prompt, request.timeoutSeconds, (answer) => {
        this.announceSettled(prompt);
        resolve(answer);
      });
    });
  }

  /** Times out every open approval and clarification now. */
  expirePrompts(): void {
    this.execution.prompts.expireAll();
  }

  /** One call of the model. The session counts it at once, and the run only if it ends with an answer. */
  spend({ usage: given, costUsd }: Spend = {}): void {
    if (!this.active) return;
    const counts = { input_tokens: 900, output_tokens: 40, cache_read_tokens: 0, cache_write_tokens: 0, ...given };
    const usage = { total_tokens: counts.input_tokens + counts.output_tokens, ...counts };
    this.execution.submission.session.charge(usage, costUsd);
    for (const field of Object.keys(usage) as (keyof Usage)[]) this.used[field] += usage[field];
  }

  complete(output = '', spend: Spend = {}): void {
    if (!this.active) return;
    const { session } = this.execution.submission;
    this.repeatAsReasoning();
    if (this.unsaved && this.unsaved !== output) session.append({ role: 'assistant', content: this.unsaved });
    session.append({ role: 'assistant', content: output, finish_reason: 'stop' });
    this.spend(spend);
    this.execution.finish({ status: 'completed', output, usage: this.used });
  }

  /** Ends the turn unfinished. Up to early B, the run is called completed all the same. */
  giveUp(way: WayOfGivingUp): void {
    if (!this.active) return;
    const { execution } = this;
    const { output, exitReason, messages } = ENDINGS[way];
    for (const message of messages) execution.submission.session.append(message);
    this.spend();
    execution.finish({
      status: isDialectBOrC(execution.dialect) ? 'failed' : 'completed',
      output,
      exitReason,
      usage: this.used,
    });
  }

  fail(error: string): void {
    if (this.active) this.execution.finish({ status: 'failed', error });
  }

  /** Obeys a stop at last, or acts as one of Hermes' own watchdogs. */
  cancel(exitReason = 'interrupted_by_user'): void {
    if (this.active) this.execution.finish({ status: 'cancelled', exitReason });
  }

  /** Drops the run's event streams. In A and early B, dropping a reader always loses the buffer. */
  killStream({ forGood = false } = {}): void {
    if (forGood) this.execution.stream.lose();
    else this.execution.stream.disconnect();
  }

  /** Before C, the start of each message is sent a second time. */
  private repeatAsReasoning(): void {
    const text = this.unsaved.trim().slice(0, 500);
    if (text && this.execution.dialect !== 'C') this.emit('reasoning.available', { text });
  }

  private startTool(tool: string, preview: string | null): (error: boolean) => void {
    const { execution } = this;
    const call = { tool_call_id: `call_${++this.toolCalls}` };
    this.repeatAsReasoning();
    this.emit('tool.started', { tool, preview, ...(execution.dialect === 'C' && call) });
    if (this.active) {
      const input = preview === null ? {} : { [tool === 'terminal' ? 'command' : 'input']: preview };
      const invoked = { name: tool, arguments: JSON.stringify(input) };
      const tool_calls = [{ id: call.tool_call_id, type: 'function' as const, function: invoked }];
      execution.submission.session.append({
        role: 'assistant',
        content: this.unsaved,
        tool_calls,
        finish_reason: 'tool_calls',
      });
      this.unsaved = '';
    }

    return (error) => {
      if (!this.active) return;
      const content = error ? 'error' : 'ok';
      const extras = { A: {}, 'B-early': {}, B: { preview: content }, C: { ...call, duration: 0, preview: '' } };
      this.emit('tool.completed', { tool, duration: 0.01, error, ...extras[execution.dialect] });
      execution.submission.session.append({ role: 'tool', content, tool_name: tool, ...call });
      execution.pendingSteer = undefined;
    };
  }

  private announceSettled({ kind, id }: Prompt): void {
    const { dialect, generation } = this.execution;
    if (dialect === 'C') this.emit(`${kind}.settled`, { prompt_id: id, execution_generation: generation });
  }

  private resume(): void {
    const { execution } = this;
    execution.shownApproval = execution.prompts.list('approval').at(-1)?.view;
    if (execution.status === 'waiting_for_approval' && !execution.shownApproval) execution.status = 'running';
  }
}
