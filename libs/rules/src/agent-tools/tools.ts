/** What the server's MCP endpoint offers, and so what a coding agent is allowed without asking. */
export const AGENT_TOOLS = [
  'whoami',
  'post_message',
  'read_messages',
  'read_card',
  'open_card',
  'comment_on_card',
  'move_card',
  'say_stuck',
] as const;
export type AgentTool = (typeof AGENT_TOOLS)[number];

export const MCP_SERVER_NAME = 'parallax';
export const MCP_PATH = '/v1/agent/mcp';
