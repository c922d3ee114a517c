import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { Logger } from '@nestjs/common';
import type { Request, Response } from 'express';
import type { Run } from '#domain/runs';
import { keyedCallOf, type Idempotency } from '#platform/access';
import { VERSION } from '#platform/config';
import {
  AGENT_TOOL_SPECS,
  AGENT_TOOLS,
  MCP_SERVER_NAME,
  Refusal,
  stackOf,
  type AgentTool,
  type AgentToolInput,
} from '#rules';
import type { AgentActions } from './agent-actions.js';

type Perform<Input> = (actions: AgentActions, run: Run, input: Input) => Promise<object>;

const TOOLS: { [Name in AgentTool]: Perform<AgentToolInput<Name>> } = {
  whoami: (actions, run) => actions.describe(run),
  post_message: (actions, run, input) => actions.post(run, input),
  read_messages: (actions, run, input) => actions.read(run, input),
  read_card: (actions, run, { card }) => actions.readCard(run, card),
  open_card: (actions, run, input) => actions.openCard(run, input),
  comment_on_card: (actions, run, { card, body }) => actions.comment(run, card, body),
  move_card: (actions, run, { card, column }) => actions.move(run, card, column),
  ask_question: (actions, run, { question }) => actions.ask(run, question),
  say_stuck: (actions, run, { reason }) => actions.sayStuck(run, reason),
};

const logger = new Logger('Mcp');

const textResult = (text: string, isError = false): CallToolResult => ({ content: [{ type: 'text', text }], isError });

function toFailure(error: unknown): CallToolResult {
  if (error instanceof Refusal) return textResult(`${error.message} (${error.code})`, true);
  logger.error(`A tool failed: ${stackOf(error)}`);
  return textResult('The server failed. Its log has the cause.', true);
}

/** Each request gets an MCP server of its own, with no session, so any replica can answer it. */
export async function answerMcp(
  actions: AgentActions,
  idempotency: Idempotency,
  currentRun: () => Promise<Run>,
  request: Request,
  response: Response,
): Promise<void> {
  const server = new McpServer({ name: MCP_SERVER_NAME, version: VERSION });
  const call = async (name: AgentTool, input: unknown): Promise<unknown> => {
    // The SDK has checked the input against the tool's schema.
    const perform = TOOLS[name] as Perform<unknown>;
    const work = async () => perform(actions, await currentRun(), input);
    const keyed = keyedCallOf(request, [name, input]);
    return keyed ? (await idempotency.once(keyed, work)).answer : work();
  };
  for (const name of AGENT_TOOLS) {
    server.registerTool(name, AGENT_TOOL_SPECS[name], (input: unknown) =>
      call(name, input).then((result) => textResult(JSON.stringify(result)), toFailure),
    );
  }
  const transport = new StreamableHTTPServerTransport({ enableJsonResponse: true });
  response.on('close', () => void server.close());
  await server.connect(transport);
  await transport.handleRequest(request, response, request.body);
}
