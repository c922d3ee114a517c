import { printable } from '#rules';

/** Asks the person at the terminal. With nobody to ask, the answer is no. */
export async function confirm(question: string): Promise<boolean> {
  if (!process.stdin.isTTY || !process.stderr.isTTY) return false;
  const clack = await import('@clack/prompts');
  return (await clack.confirm({ message: printable(question), initialValue: false, output: process.stderr })) === true;
}
