/** The fence is longer than any run of backticks in the text, so the text cannot become markup or a mention. */
function fenced(text: string, least: number, gap: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length), 0);
  const fence = '`'.repeat(Math.max(least, longest + 1));
  return [fence, text, fence].join(gap);
}

export const inlineCode = (text: string) => fenced(text.replace(/\s+/g, ' '), 1, text.includes('`') ? ' ' : '');

export const codeBlock = (text: string) => fenced(text, 3, '\n');
