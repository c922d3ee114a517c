import { closeSync, constants, openSync, readdirSync, readSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import { z } from 'zod';
import type { AgentRunReport } from '../coding/agent-run-report.js';
import type { CodingJob } from '../coding/coding-executor.js';
import { LineSplitter } from '../coding/lines.js';
import { count, maybe, parseJson, text } from '../lenient.js';

export const tokensSchema = maybe(z.object({ input_tokens: count, output_tokens: count }));

const recordSchema = z.object({
  type: z.string(),
  payload: z.object({ model: text, model_context_window: count, usage: tokensSchema }),
});

/** Sessions are filed by year, month and day. */
function findNewestFirst(folder: string, ending: string): string | undefined {
  const entries = readdirSync(folder, { withFileTypes: true }).sort((a, b) => b.name.localeCompare(a.name));
  for (const entry of entries) {
    const path = join(folder, entry.name);
    const found = entry.isDirectory() ? findNewestFirst(path, ending) : path;
    if (found?.endsWith(ending)) return found;
  }
  return undefined;
}

/** Follows the file in which Codex keeps a session. Only there does it name its model, and count each call of it. */
export class SessionFile {
  private readonly folder: string;
  private readonly decoder = new StringDecoder();
  private readonly lines = new LineSplitter((line) => this.handle(line));
  private path: string | undefined;
  private offset = 0;

  constructor(
    { env, cwd }: CodingJob,
    private readonly report: AgentRunReport,
    resumed: string | undefined,
  ) {
    this.folder = resolve(cwd, env.CODEX_HOME || join(env.HOME ?? homedir(), '.codex'), 'sessions');
    // What is there already belongs to earlier runs.
    if (resumed) this.withFile(resumed, (path) => (this.offset = statSync(path).size));
  }

  get isFound(): boolean {
    return this.path !== undefined;
  }

  catchUp(): void {
    if (this.report.sessionId) this.withFile(this.report.sessionId, (path) => this.read(path));
  }

  /** A file that cannot be read tells nothing, which fails any contract that needs it. */
  private withFile(sessionId: string, use: (path: string) => void): void {
    try {
      this.path ??= findNewestFirst(this.folder, `-${sessionId}.jsonl`);
      if (this.path) use(this.path);
    } catch {
      this.path = undefined;
    }
  }

  private read(path: string): void {
    const buffer = Buffer.allocUnsafe(64 * 1024);
    // The agent can write this folder, and a pipe or a link in the file's place must not hold up the runner.
    const file = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW);
    try {
      for (let length; (length = readSync(file, buffer, { position: this.offset })); this.offset += length)
        this.lines.push(this.decoder.write(buffer.subarray(0, length)));
    } finally {
      closeSync(file);
    }
  }

  private handle(line: string): void {
    const { report } = this;
    const { type, payload } = recordSchema.safeParse(parseJson(line)).data ?? {};
    if (type === 'event_msg') report.observe({ contextWindow: payload?.model_context_window });
    if (type === 'turn_context' || type === 'token_usage_record') report.observe({ model: payload?.model });
    if (type === 'token_usage_record') {
      report.addTokens(payload?.usage?.input_tokens, payload?.usage?.output_tokens);
      report.countTurn();
    }
  }
}
