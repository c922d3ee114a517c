import { z } from 'zod';
import { roundedCost, type Account } from '../coding/account.js';
import type { Reader } from '../coding/json-lines-cli.js';
import { amount, count, maybe, text } from '../lenient.js';
import { limitInLog } from './stalled-call.js';

const partSchema = z.object({
  text,
  tool: text,
  callID: text,
  state: maybe(z.object({ status: text, input: z.unknown().optional(), output: text, error: text })),
  reason: text,
  cost: amount,
  tokens: maybe(
    z.object({ input: count, output: count, reasoning: count, cache: maybe(z.object({ read: count, write: count })) }),
  ),
});
type Part = z.output<typeof partSchema>;

const eventSchema = z.object({
  type: z.string(),
  sessionID: text,
  part: maybe(partSchema),
  error: maybe(z.object({ name: text, data: maybe(z.object({ message: text })) })),
});

const LOG_LINE = /^timestamp=\S+ level=(\w+) /;
const MODEL_CALL =
  /^\S+ \S+ \S+ message=stream providerID=(\S+) modelID=(\S+) .*\bsmall=false .*\bmode=(?:primary|all)\b/;

/** Tools that go by another's permission. */
export const PERMISSION_OF: Record<string, string> = { write: 'edit', apply_patch: 'edit' };

/** Reads `opencode run --format json`, which has no summary: the steps are added up. */
export class OpencodeReader implements Reader {
  constructor(private readonly account: Account) {}

  hear(line: unknown): void {
    const { account } = this;
    const { type, sessionID, part = {}, error } = eventSchema.safeParse(line).data ?? {};
    account.open(sessionID);
    if (type === 'step_start') {
      account.isFinished = false;
      account.countTurn();
    }
    if (type === 'step_finish') this.hearStep(part);
    if (type === 'tool_use') this.hearTool(part);
    if (type === 'text') account.say(part.text);
    if (type === 'reasoning') account.write('reasoning', part.text);
    if (type === 'error') account.fail(error?.data?.message ?? error?.name);
  }

  hearLog(line: string): boolean {
    const [, provider, model] = MODEL_CALL.exec(line) ?? [];
    if (model) this.account.observe({ model: `${provider}/${model}` });
    // It can call the model again after a last step, as when it compacts the session.
    if (this.account.isFinished && line.includes(' message=stream ')) this.account.mayGoOn = true;
    const refusal = limitInLog(line);
    if (refusal) this.account.stallAtLimit(refusal);
    const level = LOG_LINE.exec(line)?.[1];
    return level !== undefined && level !== 'ERROR';
  }

  private hearTool({ tool: name = '', callID: id, state }: Part): void {
    const hasFailed = state?.status === 'error';
    this.account.startTool({ id, name }, state?.input);
    this.account.endTool({ id, name }, state?.error ?? state?.output, hasFailed);
    // `invalid` is how it answers a call of a tool that it does not have.
    if (!hasFailed && name !== 'invalid') this.account.observe({ tool: PERMISSION_OF[name] ?? name });
  }

  private hearStep({ reason, cost, tokens = {} }: Part): void {
    const { account } = this;
    const { input = 0, output = 0, reasoning = 0, cache: { read = 0, write = 0 } = {} } = tokens;
    account.isFinished = reason !== 'tool-calls';
    account.mayGoOn = false;
    account.addTokens(input + read + write, output + reasoning);
    // It reports 0 for a model whose price it does not know, too.
    const total = (account.usage.costUsd ?? 0) + (cost ?? 0);
    account.observe({ costUsd: total ? roundedCost(total) : null });
  }
}
