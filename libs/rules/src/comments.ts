import { blanked, CODE, named, spansOf, type Span } from './markdown/spans.js';

let last: { body: string; spans: Span[] } | undefined;

/** The body without quotes, HTML comments and the given kinds of code. The last parse is cached, since every route asks. */
function ownText(body: string, code: string[]): string {
  if (last?.body !== body) last = { body, spans: spansOf(body) };
  // A quote ends with its own line, since people answer right below one without a blank line.
  const quotes = named(last.spans, ['QuoteMark']).map(({ name, from }) => ({
    name,
    from,
    to: (body.indexOf('\n', from) + 1 || body.length + 1) - 1,
  }));
  return blanked(body, [...named(last.spans, [...code, 'Comment', 'CommentBlock']), ...quotes], ' ');
}

export function mentionsIn(body: string): string[] {
  const prose = body.includes('@') ? ownText(body, CODE) : '';
  return [...prose.matchAll(/(?<![\w@/.-])@([\w-]+(?:[./][\w-]+)*)/g)].map(([, name = '']) => name);
}

/** The rest of the first line that starts with the command, in any case. Undefined when none does. */
export function commandArguments(body: string, command: string): string | undefined {
  const line = ownText(body, ['FencedCode', 'CodeBlock'])
    .split(/\r?\n/)
    .map((text) => text.trim())
    .find((text) => text.split(/\s/, 1)[0]?.toLowerCase() === command.toLowerCase());
  return line?.slice(command.length).trim();
}
