import { createReadStream, lstatSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { finished } from 'node:stream/promises';
import { z } from 'zod';
import { roundedCost } from '../coding/agent-run-report.js';
import type { CodingJob } from '../coding/coding-executor.js';
import { SESSION_ID } from '../coding/json-lines-cli.js';
import { onLines } from '../coding/lines.js';
import type { RunResult } from '../executor.js';
import { amount, maybe, parseJson, text } from '../lenient.js';
import { inputOf, SYNTHETIC, tokensSchema } from './claude-reader.js';

type Tokens = z.output<typeof tokensSchema>;

const recordSchema = z.object({
  type: z.string(),
  timestamp: text,
  totalCostUSD: amount,
  message: maybe(z.object({ id: text, model: text, usage: maybe(tokensSchema) })),
});

/** Dollars for a million tokens. They are high on purpose, since an estimate that is too low would break a cap. */
const HIGH_PRICES = {
  input_tokens: 15,
  cache_creation_input_tokens: 30,
  cache_read_input_tokens: 1.5,
  output_tokens: 75,
};

const estimateFor = (tokens: Tokens) =>
  tokensSchema.keyof().options.reduce((sum, kind) => sum + ((tokens[kind] ?? 0) * HIGH_PRICES[kind]) / 1e6, 0);

async function findFile({ cwd, env }: CodingJob, sessionId: string): Promise<string | undefined> {
  const projects = resolve(cwd, env.CLAUDE_CONFIG_DIR || join(env.HOME ?? homedir(), '.claude'), 'projects');
  const paths = (await readdir(projects, { withFileTypes: true })).flatMap((project) =>
    project.isDirectory() ? join(projects, project.name, `${sessionId}.jsonl`) : [],
  );
  // The agent can write this folder, so a pipe or a link in the file's place is not read.
  return paths.find((path) => lstatSync(path, { throwIfNoEntry: false })?.isFile());
}

/** The calls of the model since `startedAt`, and their cost if Claude Code lived to write the session's total. */
async function readAttempt(file: string, startedAt: string) {
  const calls = new Map<string | undefined, Tokens>();
  let totalBefore = 0;
  let totalAfter: number | undefined;
  const stream = createReadStream(file);
  onLines(stream, (line) => {
    const { type, timestamp = '', totalCostUSD, message } = recordSchema.safeParse(parseJson(line)).data ?? {};
    if (type === 'cost-state' && calls.size) totalAfter = totalCostUSD;
    if (type === 'cost-state' && !calls.size) totalBefore = totalCostUSD ?? 0;
    if (type !== 'assistant' || timestamp < startedAt || !message || message.model === SYNTHETIC) return;
    calls.set(message.id, message.usage ?? {});
    totalAfter = undefined;
  });
  await finished(stream);
  const isPriced = totalAfter !== undefined && totalAfter > totalBefore;
  return { calls: [...calls.values()], costUsd: isPriced ? roundedCost(totalAfter! - totalBefore) : undefined };
}

/** Claude Code prints its cost only with its result. For an attempt that was cut short, its session's file tells. */
export async function recoverUsage(result: RunResult, job: CodingJob): Promise<RunResult> {
  const { interruption } = result;
  if (!interruption?.startedAt || !interruption.sessionId || !SESSION_ID.test(interruption.sessionId)) return result;
  const file = await findFile(job, interruption.sessionId).catch(() => undefined);
  const attempt = file && (await readAttempt(file, interruption.startedAt).catch(() => undefined));
  if (!attempt || !attempt.calls.length) return result;

  const sum = (measure: (tokens: Tokens) => number) => attempt.calls.reduce((total, call) => total + measure(call), 0);
  const inputTokens = sum(inputOf);
  const outputTokens = sum((tokens) => tokens.output_tokens ?? 0);
  const turns = Math.max(attempt.calls.length, result.usage?.turns ?? 0);
  const totalTokens = inputTokens + outputTokens;
  return {
    ...result,
    usage: { ...result.usage, inputTokens, outputTokens, totalTokens, turns, costUsd: attempt.costUsd },
    interruption: { ...interruption, estimatedCostUsd: sum(estimateFor) },
  };
}
