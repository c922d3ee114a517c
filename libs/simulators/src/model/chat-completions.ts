import { conversation, textOf, TOKENS_A_CALL, type Content, type ModelApi, type Utterance } from './exchange.js';

interface Body {
  model: string;
  tools?: { function: { name: string } }[];
  messages: { role: string; content?: Content }[];
}

const { input, output } = TOKENS_A_CALL;
const USAGE = { prompt_tokens: input, completion_tokens: output, total_tokens: input + output };

function choiceOf(utterance: Utterance, id: string) {
  if ('text' in utterance) {
    const message = { role: 'assistant', content: utterance.text };
    return { message, finish_reason: utterance.isCut ? 'length' : 'stop' };
  }
  const call = { name: utterance.tool, arguments: JSON.stringify(utterance.input) };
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
  events(utterance, model, id) {
    const { message, finish_reason } = choiceOf(utterance, id);
    const chunk = { id: `chatcmpl-${id}`, object: 'chat.completion.chunk', created: 0, model };
    return [
      { ...chunk, choices: [{ index: 0, delta: message }] },
      { ...chunk, choices: [{ index: 0, delta: {}, finish_reason }], usage: USAGE },
      '[DONE]',
    ];
  },
  whole: (utterance, model, id) => ({
    id: `chatcmpl-${id}`,
    object: 'chat.completion',
    created: 0,
    model,
    choices: [{ index: 0, ...choiceOf(utterance, id) }],
    usage: USAGE,
  }),
};
