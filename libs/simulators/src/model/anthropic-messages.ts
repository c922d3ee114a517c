import { conversation, textOf, TOKENS_PER_CALL, type Content, type ModelApi } from './exchange.js';

interface Body {
  model: string;
  tools?: { name: string }[];
  messages: { role: string; content: string | { type: string; text?: string; content?: Content }[] }[];
}

function turnsOf({ role, content }: Body['messages'][number]): { prompt?: string; result?: string }[] {
  if (role !== 'user') return [];
  const results = typeof content === 'string' ? [] : content.filter(({ type }) => type === 'tool_result');
  return results.length ? results.map((block) => ({ result: textOf(block.content) })) : [{ prompt: textOf(content) }];
}

export const anthropicMessages: ModelApi = {
  path: '/v1/messages',
  read: ({ model, tools = [], messages }: Body) => ({
    model,
    tools: tools.map(({ name }) => name),
    ...conversation(messages.flatMap(turnsOf)),
  }),
  shell: (command) => ({ tool: 'Bash', input: { command } }),
  events(reply, model, id) {
    const usage = { input_tokens: TOKENS_PER_CALL.input, output_tokens: 1 };
    const [block, delta, reason] =
      'text' in reply
        ? [{ type: 'text', text: '' }, { type: 'text_delta', text: reply.text }, 'end_turn']
        : [
            { type: 'tool_use', id: `toolu_${id}`, name: reply.tool, input: {} },
            { type: 'input_json_delta', partial_json: JSON.stringify(reply.input) },
            'tool_use',
          ];
    const message = { id: `msg_${id}`, type: 'message', role: 'assistant', model, content: [], usage };
    return [
      { type: 'message_start', message },
      { type: 'content_block_start', index: 0, content_block: block },
      { type: 'content_block_delta', index: 0, delta },
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: { stop_reason: reason }, usage: { output_tokens: TOKENS_PER_CALL.output } },
      { type: 'message_stop' },
    ];
  },
};
