import { z } from 'zod';
import { QUESTION_LIMITS } from './answer/question.js';
import { CARD_COLUMNS } from './board.js';
import { termsSchema } from './lanes/terms.js';
import { nonBlank } from './problems.js';

export const cardNumber = z.int().min(1).max(999_999_999);

const channel = nonBlank(200).optional();

export const messageInput = z.strictObject({
  channel: channel.describe('A room, such as `general`, or `@name` for an agent. Your own channel by default.'),
  body: nonBlank(65_536).describe('The text. `@name` mentions an agent, which may start it.'),
});

export const readingInput = z.strictObject({
  channel: channel.describe('A room. Your own channel by default.'),
  after: z.int().min(0).optional().describe('Begin after this `seq`, and not where you stopped last time.'),
});

export const cardInput = z.strictObject({
  title: nonBlank(1000).describe('What is to be done.'),
  body: z.string().max(60_000).optional().describe('All that the assignee needs to know, in Markdown.'),
  assignee: nonBlank(200).optional().describe('The agent that is to do it. Without one, it waits for a person.'),
  parents: z.array(cardNumber).max(50).optional().describe('It starts only once these cards are done.'),
  verify: termsSchema.shape.verify,
  reviewer: termsSchema.shape.reviewer,
});

export const commentInput = z.strictObject({ body: nonBlank(60_000).describe('Markdown.') });

export const moveInput = z.strictObject({
  column: z.enum(CARD_COLUMNS).describe('`todo` asks its assignee for another round. `done` is for people only.'),
});

export const stuckInput = z.strictObject({
  reason: nonBlank(4000).describe('What is in the way, what you tried, and what a person should do.'),
});

export const questionInput = z.strictObject({
  question: nonBlank(QUESTION_LIMITS.question).describe('Markdown that can be answered without reading anything else.'),
});

/** The request bodies, by their names in the OpenAPI document. The MCP tools take the same inputs. */
export const AGENT_BODIES = {
  AgentMessageInput: messageInput,
  AgentReadingInput: readingInput,
  AgentCardInput: cardInput,
  AgentCommentInput: commentInput,
  AgentMoveInput: moveInput,
  AgentQuestionInput: questionInput,
  AgentStuckInput: stuckInput,
};

export type MessageInput = z.output<typeof messageInput>;
export type ReadingInput = z.output<typeof readingInput>;
export type CardInput = z.output<typeof cardInput>;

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
  ask_question: tool(
    'Ask a person for a decision that you cannot go on without. Then commit what you have and end your run. You will be started again with the answer.',
    questionInput,
  ),
  say_stuck: tool('Tell people that you cannot go on without them. Then end your run with what you have.', stuckInput),
};

export type AgentTool = keyof typeof AGENT_TOOL_SPECS;
export type AgentToolInput<Name extends AgentTool> = z.output<(typeof AGENT_TOOL_SPECS)[Name]['inputSchema']>;

/** A coding agent may use these tools without asking for approval. */
export const AGENT_TOOLS = Object.keys(AGENT_TOOL_SPECS) as AgentTool[];

export const MCP_SERVER_NAME = 'parallax';
export const MCP_PATH = '/v1/agent/mcp';
