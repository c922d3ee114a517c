import { conversation, textOf, TOKENS_PER_CALL, type Content, type ModelApi, type ModelReply } from './exchange.js';

interface Body {
  model: string;
  tools?: { function: { name: string } }[];
  messages: { role: string; content?: Content }[];
}

const { input, output } = TOKENS_PER_CALL;
const USAGE = { prompt_tokens: input, completion_tokens: output, total_tokens: input + output };

function choiceOf(reply: ModelReply, id: string) {
  if ('text' in reply) {
    const message = { role: 'assistant', content: reply.text };
    return { message, finish_reason: reply.isCut ? 'length' : 'stop' };
  }
  const call = { name: reply.tool, arguments: JSON.stringify(reply.input) };
  const tool_calls = [{ index: 0, id: `call_${id}`, type: 'function', function: call }];
  return { message: { role: 'assistant', tool_calls }, finish_reason: 'tool_calls' };
}

export const chatCompletions: ModelApi = {
  path: '/v1/chat/completions',
  read: ({ model, tools = [], messages }: Body) => ({
    model,
    tools: tools.map((tool) => tool.function.name),
    ...conversation(
      messages.map(({ role, content }) => ({
        prompt: role === 'user' ? textOf(content) : undefined,
        result: role === 'tool' ? textOf(content) : undefined,
      })),
    ),
  }),
  shell: (command) => ({ tool: 'bash', input: { command, description: 'Runs a command' } }),
  events(reply, model, id) {
    const { message, finish_reason } = choiceOf(reply, id);
    const chunk = { id: `chatcmpl-${id}`, object: 'chat.completion.chunk', created: 0, model };
    return [
      { ...chunk, choices: [{ index: 0, delta: message }] },
      { ...chunk, choices: [{ index: 0, delta: {}, finish_reason }], usage: USAGE },
      '[DONE]',
    ];
  },
  whole: (reply, model, id) => ({
    id: `chatcmpl-${id}`,
    object: 'chat.completion',
    created: 0,
    model,
    choices: [{ index: 0, ...choiceOf(reply, id) }],
    usage: USAGE,
  }),
};
