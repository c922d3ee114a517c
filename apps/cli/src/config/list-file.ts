import { SetupError, YamlFile } from '#platform/config';
import { parseFileRoute, parseFileWorkflow, parseList, under, type Parsed } from '#rules';
import { readTypedFile } from './typed-file.js';

type Parse<Entry> = (entry: unknown) => Parsed<Entry>;

function parseEntries<Entry extends { id: string }>(
  contents: unknown,
  key: string,
  parse: Parse<Entry>,
): Parsed<Entry[]> {
  if (Array.isArray(contents)) return parseList(contents, parse);
  const { [key]: listed, ...rest } = Object(contents) as Record<string, unknown>;
  if (Array.isArray(listed) && !Object.keys(rest).length) {
    const parsed = parseList(listed, parse);
    return parsed.ok ? parsed : { ok: false, problems: under([key], parsed.problems) };
  }
  const parsed = parse(contents);
  return parsed.ok ? { ok: true, value: [parsed.value] } : parsed;
}

/** One entry, a list, or a list under its plural. No `${NAME}` is filled in, so what `show` prints comes back as it is. */
async function readListFile<Entry extends { id: string }>(
  typed: string,
  noun: string,
  parse: Parse<Entry>,
): Promise<[Entry, ...Entry[]]> {
  const { name, text } = await readTypedFile(typed);
  const file = new YamlFile(name, text);
  const parsed = parseEntries(file.contents ?? [], `${noun}s`, parse);
  if (!parsed.ok) throw file.errorFor(parsed.problems);
  const [first, ...others] = parsed.value;
  if (!first) throw new SetupError(`${name} holds no ${noun}.`);
  return [first, ...others];
}

export const readRouteFile = (typed: string) => readListFile(typed, 'route', parseFileRoute);
export const readWorkflowFile = (typed: string) => readListFile(typed, 'workflow', parseFileWorkflow);
