import { randomUUID } from 'node:crypto';
import type { PermissionOption, RequestPermissionRequest, RequestPermissionResponse } from '@agentclientprotocol/sdk';
import { AGENT_TOOLS, MCP_SERVER_NAME } from '#rules';
import type { RunClock } from '../command/run-clock.js';
import type { Approval, RunContext } from '../executor.js';
import { notice } from '../run-helpers.js';

/** The kinds of option that each of our choices stands for, the better first. */
const KINDS: Record<string, PermissionOption['kind'][]> = {
  once: ['allow_once'],
  always: ['allow_always'],
  deny: ['reject_once', 'reject_always'],
};

const CANCELLED = { outcome: { outcome: 'cancelled' } } as const;

/** The protocol has no name for an MCP server's tool. These are the two spellings that agents use. */
const OUR_TOOLS = AGENT_TOOLS.flatMap((tool) => [`mcp__${MCP_SERVER_NAME}__${tool}`, `${MCP_SERVER_NAME}_${tool}`]);

interface Question {
  approval: Approval;
  /** By `performance.now()`, which a change of the system's clock does not move. */
  deadline: number;
  options: PermissionOption[];
  answer: (response: RequestPermissionResponse) => void;
}

const optionFor = (choice: string, options: PermissionOption[]) =>
  KINDS[choice]?.flatMap((wanted) => options.filter(({ kind }) => kind === wanted))[0];

/** Puts an agent's permission requests to a person, oldest first. The run's clock stands still meanwhile. */
export class PermissionRequests {
  private readonly open: Question[] = [];
  private isClosed = false;

  constructor(
    private readonly run: RunContext,
    private readonly clock: RunClock,
  ) {}

  get current(): Approval | undefined {
    return this.open[0]?.approval;
  }

  get untilExpiryMs(): number {
    return (this.open[0]?.deadline ?? Infinity) - performance.now();
  }

  ask({ toolCall, options }: RequestPermissionRequest): Promise<RequestPermissionResponse> {
    if (this.isClosed) return Promise.resolve(CANCELLED);
    // The title of a command or an edit is the model's own text, so it proves nothing.
    const isOurs = (toolCall.kind ?? 'other') === 'other' && OUR_TOOLS.includes(toolCall.name ?? toolCall.title ?? '');
    const allowing = isOurs && optionFor('once', options);
    if (allowing) return Promise.resolve({ outcome: { outcome: 'selected', optionId: allowing.optionId } });
    const { command } = Object(toolCall.rawInput) as { command?: unknown };
    const input = typeof command === 'string' ? command : JSON.stringify(toolCall.rawInput ?? undefined);
    const approval = {
      id: `approval-${randomUUID()}`,
      command: input === '{}' ? undefined : input,
      description: toolCall.title ?? toolCall.kind ?? undefined,
      choices: Object.keys(KINDS).filter((choice) => choice === 'deny' || optionFor(choice, options)),
      requestedAt: new Date().toISOString(),
      expiresAt: new Date(Date.now() + this.run.request.approvalTimeoutSeconds * 1000).toISOString(),
    };
    this.run.log({ ...notice(approval.command ?? approval.description ?? 'No details.'), title: 'Approval needed' });
    this.clock.pause();
    this.run.wakeup.wake();
    const deadline = performance.now() + this.run.request.approvalTimeoutSeconds * 1000;
    return new Promise((answer) => this.open.push({ approval, deadline, options, answer }));
  }

  /** Passes on the answers that have come. Returns why the run must fail, if a question has expired. */
  passOnAnswers(): string | undefined {
    for (let choice; this.current && (choice = this.run.answerTo(this.current.id));) {
      const { options, answer } = this.open.shift()!;
      const option = optionFor(choice, options);
      this.run.log(notice(`The approval was answered: ${choice}.`));
      answer(option ? { outcome: { outcome: 'selected', optionId: option.optionId } } : CANCELLED);
    }
    if (!this.current) this.clock.resume();
    if (this.untilExpiryMs > 0) return undefined;
    const subject = this.current?.command ?? this.current?.description;
    return `The approval${subject ? ` of \`${subject}\`` : ''} expired unanswered.`;
  }

  close(): void {
    this.isClosed = true;
    for (const { answer } of this.open.splice(0)) answer(CANCELLED);
  }
}
