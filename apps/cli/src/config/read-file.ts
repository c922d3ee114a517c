import { createReadStream } from 'node:fs';
import { ConfigFile, LARGEST_FILE, readEnvironment, SetupError, YamlFile } from '#platform/config';
import { messageOf, parseFileRoute, parseFileWorkflow, parseList, under, type Parsed, type Route } from '#rules';
import { currentRun } from '../in-run/current-run.js';
import { typedPath } from '../invocation.js';

/** Reads a file that was named on the command line. `-` is stdin. */
async function readTypedFile(file: string): Promise<{ name: string; text: string }> {
  const name = file === '-' ? 'stdin' : file;
  try {
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of (file === '-'
      ? process.stdin
      : createReadStream(typedPath(file))) as AsyncIterable<Buffer>) {
      if ((size += chunk.length) > LARGEST_FILE) throw new Error('it is larger than the limit of 5 MiB');
      chunks.push(chunk);
    }
    return { name, text: new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(chunks)) };
  } catch (error) {
    throw new SetupError(`Cannot read ${name}: ${messageOf(error)}`);
  }
}

/** Reads a config file or a bare list of routes, filling in `${NAME}` from this process and `parallax.env`. */
export async function openConfig(file: string): Promise<ConfigFile> {
  const { name, text } = await readTypedFile(file);
  // A run has only the variables that it was given.
  const environment = currentRun() ? process.env : readEnvironment();
  return new ConfigFile(name, text, environment, { takesBareRoutes: true });
}

/** Reads the routes as `apply` would, without the other sections' variables. Throws every problem with its line. */
export async function readConfigRoutes(path: string): Promise<Route[]> {
  const file = await openConfig(path);
  return file.check({ routes: file.section('routes', (entries) => parseList(entries, parseFileRoute)) }).routes;
}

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

/** Reads one entry, a list, or a list under its plural. No `${NAME}` is filled in, so `show`'s output reads back. */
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
