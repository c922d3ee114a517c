import { messageOf, printable } from '#rules';
import { ParallaxError } from '#sdk';

function explain(error: unknown): string {
  if (error instanceof ParallaxError && error.details.length) {
    return error.details.map(({ path, message }) => (path ? `${path}: ${message}` : message)).join('\n');
  }
  const { code } = Object(error) as { code?: string };
  if (code === 'ENOSPC' || code === 'EDQUOT')
    return `The disk is full. Make room, and try again. (${messageOf(error)})`;
  const wantsStack = process.env.PARALLAX_LOG_LEVEL === 'debug' && error instanceof Error;
  return (wantsStack && error.stack) || messageOf(error);
}

/** The text for a failed verb, with one line for each problem. */
export function describeFailure(error: unknown): string {
  return printable(explain(error));
}
