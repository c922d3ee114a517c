import { z } from 'zod';
import { maskSecrets } from '#rules';
import type { Approval, RunContext } from '../executor.js';
import { parseJson } from '../lenient.js';
import { notice, warning } from '../run-helpers.js';
import type { Accepted, Question } from './checkpoint.js';
import { runPath, type Gateway, type Reply } from './gateway.js';
import { messagesOfRun } from './session.js';
import type { WireEvent, WireMessage, WirePrompt, WireRun } from './wire.js';

const commandSchema = z.strictObject({ command: z.string() });

/**
 * What an approval is about, when only the poll has told of it: the tool calls in the session that have no result yet.
 * Nobody may allow what they cannot read, so without any the only choice is to deny.
 */
function describeWaitingCommand(messages: WireMessage[] = [], secrets: readonly string[]): WirePrompt {
  const latest = messages.findLastIndex(({ role }) => role === 'assistant');
  const answered = new Set(messages.slice(latest + 1).map(({ tool_call_id }) => tool_call_id));
  const commands = (messages[latest]?.tool_calls ?? [])
    .filter(({ id }) => !answered.has(id))
    .map(({ function: { name = 'a tool', arguments: input = '' } = {} }) => {
      // Any other argument, such as the folder to run in, is part of what is being allowed.
      const plain = name === 'terminal' && commandSchema.safeParse(parseJson(input)).data?.command;
      return maskSecrets(plain || `${name} ${input}`, secrets);
    });
  if (!commands.length)
    return {
      description: 'Hermes did not say what the agent wants to run, so it can only be denied.',
      choices: ['deny'],
    };
  return {
    command: commands.join('\n'),
    description: `Hermes' reason for asking was lost.${commands.length > 1 ? ' It asks about one of these calls.' : ''}`,
    // Which lasting choices Hermes offered was lost too.
    choices: ['once', 'deny'],
  };
}

const DEFAULT_CHOICES = ['once', 'session', 'always', 'deny'];

/** The stream and the poll tell of one question within this many seconds of each other. */
const SAME_QUESTION_SECONDS = 1;

/** What stands for `deny` when the question wants words. */
const NO_ANSWER = 'There will be no answer, and this run is being stopped. Do nothing further.';

const askedAtIn = ({ last_event, updated_at }: WireRun) => (last_event === 'approval.request' ? updated_at : undefined);

/** Keeps a run's open approvals and clarifying questions in its checkpoint, whichever of the stream and the poll tells of them. */
export class Approvals {
  /** Questions that the stream has announced. Only what it says after that is evidence about them. */
  private readonly announced = new Set<Question>();
  /** Questions that Hermes has stopped waiting on. */
  private readonly passed = new Set<Question>();
  private readonly refused = new Set<Question>();
  private toolsInFlight = 0;

  constructor(
    private readonly gateway: Gateway,
    private readonly run: RunContext,
    private readonly state: Accepted,
    private readonly save: () => Promise<void>,
    private readonly hermesSeconds: number,
  ) {}

  /** The oldest open question. */
  get current(): Approval | undefined {
    const [question] = this.state.openQuestions;
    if (!question) return undefined;
    const { requestId, generation, isAnswering, askedAt, isFromSession, requestedAt, expiresAt, ...shown } = question;
    const times = { requestedAt: new Date(requestedAt).toISOString(), expiresAt: new Date(expiresAt).toISOString() };
    return { ...shown, ...times };
  }

  /** Returns true when the event calls for a poll. */
  handle(event: WireEvent): boolean {
    if (event.event === 'approval.request') {
      const question = this.open(event);
      if (question) this.announced.add(question);
      return true;
    }
    if (event.event === 'clarify.request') return this.open({ ...event, kind: 'clarify' }) !== undefined;
    if (event.event === 'tool.started') this.toolsInFlight++;
    if (event.event === 'tool.completed') this.toolsInFlight = Math.max(this.toolsInFlight - 1, 0);
    // No event marks Hermes' own timeout. The sign of it is that the agent moves on.
    if (event.event === 'tool.completed' && this.toolsInFlight === 0 && this.announced.size > 0) {
      for (const question of this.announced) this.passed.add(question);
      return true;
    }
    return event.event === 'approval.settled' || event.event === 'clarify.settled';
  }

  /** `knownBefore` were open when the poll was sent; it can say nothing of a later question. */
  async see(polled: WireRun, knownBefore: Question[], isStreamGone: boolean): Promise<void> {
    const { status, approval, pending_controls: controls } = polled;
    if (controls) {
      const prompts = controls.filter(({ kind }) => kind === 'approval' || kind === 'clarify');
      for (const question of knownBefore) {
        if (!prompts.some(({ prompt_id }) => prompt_id === question.requestId)) this.passed.add(question);
      }
      for (const prompt of prompts) this.open(prompt);
    } else if (status === 'waiting_for_approval') {
      if (approval?.request_id) this.open({ timestamp: askedAtIn(polled), ...approval });
      else await this.seeUnnamed(polled, knownBefore, isStreamGone);
    }
  }

  /** Dialect A's poll says only that there has been a question, and goes on saying so after Hermes has stopped waiting. */
  private async seeUnnamed(polled: WireRun, knownBefore: Question[], isStreamGone: boolean): Promise<void> {
    const { gateway, run, state } = this;
    const askedAt = askedAtIn(polled);
    const hasMovedOn = polled.last_event !== undefined && askedAt === undefined;
    for (const question of knownBefore) {
      // An answer goes to whichever question is open, so one that has been replaced must not stay on show.
      const isReplaced = hasMovedOn || (askedAt ?? 0) > (question.askedAt ?? Infinity) + SAME_QUESTION_SECONDS;
      if (isReplaced && (isStreamGone || !this.announced.has(question))) this.passed.add(question);
    }
    if (state.openQuestions.length > 0) return;
    if (hasMovedOn) return void this.passed.add(this.open({})!);

    const mayYetBeHeard =
      askedAt !== undefined && Date.now() - gateway.localTime(askedAt) < SAME_QUESTION_SECONDS * 1000;
    if (mayYetBeHeard && !isStreamGone) return;
    const waiting = describeWaitingCommand(await messagesOfRun(gateway, run.request, state), run.secrets);
    if (state.openQuestions.length === 0) this.open({ ...waiting, timestamp: askedAt })!.isFromSession = true;
  }

  /** Why the run must fail, if a question went unanswered on either side. */
  expiry(isRunOver = false): string | undefined {
    const expired = this.state.openQuestions.find(
      (question) =>
        !question.isAnswering && (isRunOver || this.passed.has(question) || Date.now() >= question.expiresAt),
    );
    if (expired?.kind === 'clarify') return `The question "${expired.question ?? ''}" expired unanswered.`;
    return expired && `The approval${expired.command ? ` of \`${expired.command}\`` : ''} expired unanswered.`;
  }

  async passOnAnswer(): Promise<void> {
    const [question] = this.state.openQuestions;
    const choice = question && this.run.answerTo(question.id);
    if (!question || !choice || this.refused.has(question)) return;

    const mayHaveArrived = question.isAnswering;
    // Without an id, a repeated answer could approve the next question. If this one is still open, it is asked anew.
    if (mayHaveArrived && !question.requestId) return this.close(question);
    question.isAnswering = true;
    await this.save();

    const { status, problem } = await this.send(question, choice);
    if (status === 200 || (status === 409 && mayHaveArrived)) {
      this.run.log(
        notice(question.kind ? `The question was answered: ${choice}` : `The approval was answered: ${choice}.`),
      );
      return this.close(question);
    }
    if (status === 'unanswered' || (typeof status === 'number' && status >= 500 && status !== 503)) return;
    question.isAnswering = mayHaveArrived;
    if (status === 409) {
      this.passed.add(question);
      this.run.wakeup.wake();
    } else if (status === 400) {
      question.isAnswering = false;
      this.refused.add(question);
      this.run.log(warning(`The answer "${choice}" was refused: ${problem}.`));
    }
  }

  /** An agent that waits on a question may not notice a stop. */
  async denyAll(): Promise<void> {
    for (const question of this.state.openQuestions) {
      const { status } = await this.send(question, question.kind ? NO_ANSWER : 'deny');
      if (typeof status === 'number' && status < 500) this.close(question);
    }
  }

  private send({ kind, requestId, generation }: Question, choice: string): Promise<Reply> {
    // Each dialect gets exactly the fields that it gave, which is what C insists on.
    const body = JSON.stringify({
      [kind ? 'answer' : 'choice']: choice,
      request_id: requestId,
      execution_generation: generation,
    });
    return this.gateway.call(runPath(this.state.hermesRunId, kind ?? 'approval'), { body, signal: this.run.shutdown });
  }

  private open(prompt: WirePrompt): Question | undefined {
    const { openQuestions, closedQuestionIds } = this.state;
    const requestId = prompt.prompt_id ?? prompt.request_id;
    if (requestId && closedQuestionIds.includes(requestId)) return undefined;

    const isClarify = prompt.kind === 'clarify';
    const { command, description, choices = isClarify ? [] : DEFAULT_CHOICES } = prompt;
    const known = openQuestions.find(({ isFromSession, askedAt = Infinity, ...question }) =>
      requestId ? question.requestId === requestId : isFromSession && (prompt.timestamp ?? 0) <= askedAt,
    );
    // A stream that was only late has Hermes' own words for a question that was read from the session.
    if (known) return requestId ? known : Object.assign(known, { command, description, choices, isFromSession: false });

    // Hermes' wait began when it asked, which may have been while the runner was away.
    const requestedAt = this.gateway.localTime(prompt.timestamp);
    const seconds = Math.min(this.run.request.approvalTimeoutSeconds, prompt.timeout_s || this.hermesSeconds);
    const question: Question = {
      id: requestId ?? `approval-${requestedAt}-${openQuestions.length + closedQuestionIds.length + 1}`,
      requestId,
      generation: prompt.prompt_id ? prompt.execution_generation : undefined,
      ...(isClarify
        ? { kind: 'clarify', question: prompt.question, multiSelect: prompt.multi_select }
        : { command, description }),
      choices,
      askedAt: prompt.timestamp,
      requestedAt,
      expiresAt: requestedAt + seconds * 1000,
    };
    openQuestions.push(question);
    this.state.pausedAt ??= requestedAt;
    return question;
  }

  private close(question: Question): void {
    const { state } = this;
    state.openQuestions = state.openQuestions.filter((open) => open !== question);
    state.closedQuestionIds.push(question.id);
    this.announced.delete(question);
    if (state.openQuestions.length > 0 || state.pausedAt === undefined) return;
    state.deadline += Date.now() - state.pausedAt;
    state.pausedAt = undefined;
  }
}
