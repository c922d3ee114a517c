/**
 * One assignment, blank line or comment, as a shell and Hermes' python-dotenv read it. Node's parser and the dotenv
 * package would end the bare value `a#b` at the `#`, and know no `\"`, so they misread keys that Hermes accepts.
 */
const ENTRY =
  /[^\S\n]*(?:(?:export[^\S\n]+)?(?<name>[A-Za-z_][\w.-]*)[^\S\n]*=(?:[^\S\n]*(?:'(?<single>[^']*)'|"(?<double>(?:\\[^]|[^"\\])*)")|(?![^\S\n]*['"])(?<bare>[^\n]*))[^\S\n]*)?(?:#[^\n]*)?(?:\n|$)|(?<broken>[^\n]+\n?)/gy;

const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', '"': '"', '\\': '\\' };

interface Entry {
  text: string;
  name: string | undefined;
  value: string;
  isBroken: boolean;
}

function entriesOf(text: string): Entry[] {
  return [...text.replace(/\r\n?/g, '\n').matchAll(ENTRY)].map(({ 0: written, groups = {} }) => {
    const { name, single, double, bare = '', broken } = groups;
    const unescaped = double?.replace(/\\(.)/g, (escape, letter: string) => ESCAPES[letter] ?? escape);
    const value = single ?? unescaped ?? bare.replace(/\s#.*/s, '').trim();
    return { text: written, name, value, isBroken: broken !== undefined };
  });
}

/** Of two assignments to one name, the later counts. */
export function parseEnvText(text: string): { variables: Record<string, string>; brokenLines: number[] } {
  const entries = entriesOf(text);
  const brokenLines: number[] = [];
  let line = 1;
  for (const entry of entries) {
    if (entry.isBroken) brokenLines.push(line);
    line += entry.text.split('\n').length - 1;
  }
  return {
    variables: Object.fromEntries(entries.flatMap(({ name, value }) => (name ? [[name, value]] : []))),
    brokenLines,
  };
}

function quoted(value: string): string {
  if (/^[\w@%+=:,./-]*$/.test(value)) return value;
  if (!/['\r]/.test(value)) return `'${value}'`;
  return `"${value.replace(/["\\]/g, '\\$&').replaceAll('\r', '\\r')}"`;
}

/** Rewrites the assignments to these names where they stand, adds the new ones, and keeps every other line. */
export function assignInEnvText(text: string, variables: Record<string, string>): string {
  const lines = new Map(Object.entries(variables).map(([name, value]) => [name, `${name}=${quoted(value)}\n`]));
  const entries = entriesOf(text);
  const kept = entries.map((entry) => lines.get(entry.name ?? '') ?? entry.text).join('');
  for (const { name = '' } of entries) lines.delete(name);
  return [kept.replace(/[^\n]$/, '$&\n'), ...lines.values()].join('');
}
