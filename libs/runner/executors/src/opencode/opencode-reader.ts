import { z } from 'zod';
import { roundedCost, type AgentRunReport } from '../coding/agent-run-report.js';
import type { OutputReader } from '../coding/json-lines-cli.js';
import { amount, count, maybe, text } from '../lenient.js';
import { limitInOpencodeLog } from '../usage-limits/wordings.js';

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
export class OpencodeReader implements OutputReader {
  constructor(private readonly report: AgentRunReport) {}

  handle(line: unknown): void {
    const { report } = this;
    const { type, sessionID, part = {}, error } = eventSchema.safeParse(line).data ?? {};
    report.open(sessionID);
    if (type === 'step_start') {
      report.isFinished = false;
      report.countTurn();
    }
    if (type === 'step_finish') this.handleStep(part);
    if (type === 'tool_use') this.handleTool(part);
    if (type === 'text') report.say(part.text);
    if (type === 'reasoning') report.write('reasoning', part.text);
    if (type === 'error') report.fail(error?.data?.message ?? error?.name);
  }

  handleLog(line: string): boolean {
    const [, provider, model] = MODEL_CALL.exec(line) ?? [];
    if (model) this.report.observe({ model: `${provider}/${model}` });
    // It can call the model again after a last step, as when it compacts the session.
    if (this.report.isFinished && line.includes(' message=stream ')) this.report.mayGoOn = true;
    const refusal = limitInOpencodeLog(line);
    if (refusal) this.report.stallAtLimit(refusal);
    const level = LOG_LINE.exec(line)?.[1];
    return level !== undefined && level !== 'ERROR';
  }

  private handleTool({ tool: name = '', callID: id, state }: Part): void {
    const hasFailed = state?.status === 'error';
    this.report.startTool({ id, name }, state?.input);
    this.report.endTool({ id, name }, state?.error ?? state?.output, hasFailed);
    // `invalid` is how it answers a call of a tool that it does not have.
    if (!hasFailed && name !== 'invalid') this.report.observe({ tool: PERMISSION_OF[name] ?? name });
  }

  private handleStep({ reason, cost, tokens = {} }: Part): void {
    const { report } = this;
    const { input = 0, output = 0, reasoning = 0, cache: { read = 0, write = 0 } = {} } = tokens;
    report.isFinished = reason !== 'tool-calls';
    report.mayGoOn = false;
    report.addTokens(input + read + write, output + reasoning);
    // It reports 0 for a model whose price it does not know, too.
    const total = (report.usage.costUsd ?? 0) + (cost ?? 0);
    report.observe({ costUsd: total ? roundedCost(total) : null });
  }
}
