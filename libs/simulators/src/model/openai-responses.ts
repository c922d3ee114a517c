import { conversation, textOf, TOKENS_PER_CALL, type Content, type ModelApi } from './exchange.js';

interface Body {
  model: string;
  tools?: { type: string; name?: string }[];
  input: { type?: string; role?: string; content?: Content; output?: Content }[];
}

/** A script writes a tool in a namespace, as an MCP server's are, as `namespace.tool`. */
function nameOf(tool: string) {
  const [name, namespace] = tool.split('.').reverse();
  return { name, namespace };
}

export const openaiResponses: ModelApi = {
  path: '/v1/responses',
  read: ({ model, tools = [], input }: Body) => ({
    model,
    tools: tools.map(({ type, name = type }) => name),
    ...conversation(
      input.map(({ type, role, content, output }) => ({
        prompt: role === 'user' ? textOf(content) : undefined,
        result: type === 'function_call_output' ? textOf(output) : undefined,
      })),
    ),
  }),
  shell: (cmd) => ({ tool: 'exec_command', input: { cmd } }),
  events(reply, model, id) {
    const { input, output } = TOKENS_PER_CALL;
    const item =
      'text' in reply
        ? { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: reply.text }] }
        : {
            type: 'function_call',
            call_id: `call_${id}`,
            ...nameOf(reply.tool),
            arguments: JSON.stringify(reply.input),
          };
    const response = { id: `resp_${id}`, model };
    const usage = { input_tokens: input, output_tokens: output, total_tokens: input + output };
    return [
      { type: 'response.created', response },
      { type: 'response.output_item.done', item: { id: `item_${id}`, ...item } },
      { type: 'response.completed', response: { ...response, usage } },
    ];
  },
};
