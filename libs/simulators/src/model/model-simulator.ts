import { Router, type Request, type Response } from 'express';
import { parsedBody } from '../shared/request-body.js';
import { Simulator } from '../shared/simulator.js';
import { anthropicMessages } from './anthropic-messages.js';
import { chatCompletions } from './chat-completions.js';
import type { ModelApi, ModelCall, ModelReply } from './exchange.js';
import { openaiResponses } from './openai-responses.js';

/** `shell` uses whichever shell tool the caller has. `model` answers as another model than was asked for. `limitedUntil` refuses as a spent subscription does. */
export type ModelMove =
  ((ModelReply | { shell: string }) & { model?: string }) | { status: number; error: string } | { limitedUntil: Date };

/** A model that does as its script says, behind the streaming APIs that coding CLIs speak. */
export class ModelSimulator extends Simulator {
  /** The calls that were passed to the script. */
  readonly calls: ModelCall[] = [];
  script: (call: ModelCall) => ModelMove | Promise<ModelMove> = () => ({ text: 'Done.' });
  private answers = 0;

  static async start(): Promise<ModelSimulator> {
    const simulator = new ModelSimulator();
    const routes = Router();
    for (const api of [anthropicMessages, openaiResponses, chatCompletions])
      routes.post(api.path, (request, response) => simulator.answer(api, request, response));
    await simulator.serve(routes);
    return simulator;
  }

  /** Answers every prompt with these moves in turn, and repeats the last. */
  play(...moves: [ModelMove, ...ModelMove[]]): void {
    this.script = ({ toolResults }) => moves[toolResults.length] ?? moves.at(-1)!;
  }

  private async answer(api: ModelApi, request: Request, response: Response): Promise<void> {
    const call = api.read(parsedBody(request) as never);
    const isSideJob = call.tools.length === 0;
    if (!isSideJob) this.calls.push(call);
    const move: ModelMove = isSideJob ? { text: 'A title' } : await this.script(call);
    if ('limitedUntil' in move) {
      const { headers, body } = subscriptionRefusal(api, move.limitedUntil);
      return void response.status(429).set(headers).json(body);
    }
    if ('error' in move) {
      const error = { type: 'invalid_request_error', message: move.error };
      return void response.status(move.status).json({ type: 'error', error });
    }
    const reply = 'shell' in move ? api.shell(move.shell) : move;
    const answer = [reply, move.model ?? call.model, String(++this.answers)] as const;
    if (api.whole && !(parsedBody(request) as { stream?: boolean }).stream)
      return void response.json(api.whole(...answer));
    response.type('text/event-stream');
    for (const event of api.events(...answer)) {
      if (typeof event === 'string') response.write(`data: ${event}\n\n`);
      else response.write(`${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`);
    }
    response.end();
  }
}

/** The 429 that makes the real Claude Code and Codex report a subscription's limit. */
function subscriptionRefusal(api: ModelApi, until: Date): { headers: Record<string, string>; body: object } {
  const epoch = Math.ceil(until.getTime() / 1000);
  if (api !== anthropicMessages) {
    const error = {
      type: 'usage_limit_reached',
      message: 'The usage limit has been reached',
      plan_type: 'plus',
      resets_at: epoch,
    };
    return { headers: { 'retry-after': String(Math.ceil(epoch - Date.now() / 1000)) }, body: { error } };
  }
  const error = { type: 'rate_limit_error', message: "This request would exceed your account's rate limit." };
  const headers = {
    'anthropic-ratelimit-unified-status': 'rejected',
    'anthropic-ratelimit-unified-reset': String(epoch),
    'anthropic-ratelimit-unified-representative-claim': 'five_hour',
  };
  return { headers, body: { type: 'error', error } };
}
