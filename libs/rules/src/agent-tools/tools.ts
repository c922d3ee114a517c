import { z } from 'zod';
import { cardInput, cardNumber, commentInput, messageInput, moveInput, readingInput, stuckInput } from './inputs.js';

const tool = <Schema extends z.ZodObject>(description: string, inputSchema: Schema, readOnlyHint = false) => ({
  description,
  inputSchema,
  annotations: { readOnlyHint, destructiveHint: false, openWorldHint: false },
});

const onCard = { card: cardNumber.describe("The card's number.") };

/** What the server's MCP endpoint offers. `parallax mcp` lists the same without asking the server. */
export const AGENT_TOOL_SPECS = {
  whoami: tool('Your run, the card that it is on, and the other agents with their roles.', z.object({}), true),
  post_message: tool(
    'Post to a room, to another agent, or to your own channel, where people follow you.',
    messageInput,
  ),
  read_messages: tool('What is new in your channel, or in a room, since you last read it.', readingInput),
  read_card: tool('A card, with its latest comments.', z.strictObject(onCard), true),
  open_card: tool(
    'Put work on the board. Its assignee starts once a person has moved all its parents to done, and at once if it has none.',
    cardInput,
  ),
  comment_on_card: tool(
    'Comment on a card. Your final answer is posted on your own without this.',
    commentInput.extend(onCard),
  ),
  move_card: tool(
    'Move a card that no agent is working on or waiting for. Your own moves by itself.',
    moveInput.extend(onCard),
  ),
  say_stuck: tool('Tell people that you cannot go on without them. Then end your run with what you have.', stuckInput),
};

export type AgentTool = keyof typeof AGENT_TOOL_SPECS;
export type AgentToolInput<Name extends AgentTool> = z.output<(typeof AGENT_TOOL_SPECS)[Name]['inputSchema']>;

/** A coding agent may use these without asking. */
export const AGENT_TOOLS = Object.keys(AGENT_TOOL_SPECS) as AgentTool[];

export const MCP_SERVER_NAME = 'parallax';
export const MCP_PATH = '/v1/agent/mcp';
