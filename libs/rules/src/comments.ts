/** What the writer said themselves: no quoted line, fenced block or inline code. */
function ownLines(body: string): string[] {
  let fence: string | undefined;
  return body.split(/\r?\n/).flatMap((line) => {
    const marks = /^\s*(```|~~~)/.exec(line)?.[1];
    if (marks && (!fence || fence === marks)) fence = fence ? undefined : marks;
    return marks || fence || /^\s*>/.test(line) ? [] : [line];
  });
}

export function mentionsIn(body: string): string[] {
  const prose = ownLines(body)
    .join('\n')
    .replace(/`[^`\n]*`/g, '');
  return [...prose.matchAll(/(?<![\w@/.-])@([\w-]+(?:[./][\w-]+)*)/g)].map(([, name = '']) => name);
}

/** The rest of the first line that starts with the command, in any case. Undefined when none does. */
export function commandArguments(body: string, command: string): string | undefined {
  const line = ownLines(body)
    .map((text) => text.trim())
    .find((text) => text.split(/\s/, 1)[0]?.toLowerCase() === command.toLowerCase());
  return line?.slice(command.length).trim();
}
