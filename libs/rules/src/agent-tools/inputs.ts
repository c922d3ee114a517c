import { z } from 'zod';
import { CARD_COLUMNS } from '../board.js';
import { termsSchema } from '../lanes/terms.js';

const text = (max: number) => z.string().max(max).regex(/\S/, 'must not be blank');

export const cardNumber = z.int().min(1).max(999_999_999);

const channel = text(200).optional();

export const messageInput = z.strictObject({
  channel: channel.describe('A room, such as `general`, or `@name` for an agent. Your own channel by default.'),
  body: text(65_536).describe('The text. `@name` mentions an agent, which may start it.'),
});

export const readingInput = z.strictObject({
  channel: channel.describe('A room. Your own channel by default.'),
  after: z.int().min(0).optional().describe('Begin after this `seq`, and not where you stopped last time.'),
});

export const cardInput = z.strictObject({
  title: text(1000).describe('What is to be done.'),
  body: z.string().max(60_000).optional().describe('All that the assignee needs to know, in Markdown.'),
  assignee: text(200).optional().describe('The agent that is to do it. Without one, it waits for a person.'),
  parents: z.array(cardNumber).max(50).optional().describe('It starts only once these cards are done.'),
  verify: termsSchema.shape.verify,
  reviewer: termsSchema.shape.reviewer,
});

export const commentInput = z.strictObject({ body: text(60_000).describe('Markdown.') });

export const moveInput = z.strictObject({
  column: z.enum(CARD_COLUMNS).describe('`todo` asks its assignee for another round. `done` is for people only.'),
});

export const stuckInput = z.strictObject({
  reason: text(4000).describe('What is in the way, what you tried, and what a person should do.'),
});

/** By their names in the OpenAPI document. The MCP server's tools take the same. */
export const AGENT_BODIES = {
  AgentMessageInput: messageInput,
  AgentReadingInput: readingInput,
  AgentCardInput: cardInput,
  AgentCommentInput: commentInput,
  AgentMoveInput: moveInput,
  AgentStuckInput: stuckInput,
};

export type MessageInput = z.output<typeof messageInput>;
export type ReadingInput = z.output<typeof readingInput>;
export type CardInput = z.output<typeof cardInput>;
