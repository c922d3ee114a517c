import { z } from 'zod';
import { maskSecrets } from '#rules';
import { parseJson } from '../lenient.js';
import type { WireMessage, WirePrompt } from './wire.js';

const commandSchema = z.strictObject({ command: z.string() });

/**
 * What an approval is about, when only the poll has told of it: the tool calls in the session that have no result yet.
 * Nobody may allow what they cannot read, so without any the only choice is to deny.
 */
export function describeWaitingCommand(messages: WireMessage[] = [], secrets: readonly string[]): WirePrompt {
  const latest = messages.findLastIndex(({ role }) => role === 'assistant');
  const answered = new Set(messages.slice(latest + 1).map(({ tool_call_id }) => tool_call_id));
  const commands = (messages[latest]?.tool_calls ?? [])
    .filter(({ id }) => !answered.has(id))
    .map(({ function: { name = 'a tool', arguments: input = '' } = {} }) => {
      // Any other argument, such as the folder to run in, is part of what is being allowed.
      const plain = name === 'terminal' && commandSchema.safeParse(parseJson(input)).data?.command;
      return maskSecrets(plain || `${name} ${input}`, secrets);
    });
  if (!commands.length)
    return {
      description: 'Hermes did not say what the agent wants to run, so it can only be denied.',
      choices: ['deny'],
    };
  return {
    command: commands.join('\n'),
    description: `Hermes' reason for asking was lost.${commands.length > 1 ? ' It asks about one of these calls.' : ''}`,
    // Which lasting choices Hermes offered was lost too.
    choices: ['once', 'deny'],
  };
}
