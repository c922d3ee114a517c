import { ConfigFile, readEnvironment } from '#platform/config';
import { parseFileRoute, parseList, type Route } from '#rules';
import { currentRun } from '../in-run/current-run.js';
import { readTypedFile } from './typed-file.js';

/** A file in the config format, or a bare list of routes. `-` is stdin. `${NAME}` is read from this process and `parallax.env`. */
export async function openConfig(file: string): Promise<ConfigFile> {
  const { name, text } = await readTypedFile(file);
  // A run has only the variables that it was given.
  const environment = currentRun() ? process.env : readEnvironment();
  return new ConfigFile(name, text, environment, { takesBareRoutes: true });
}

/** The routes as `apply` would read them, with no need of the other sections' variables. Throws every problem with its line. */
export async function readConfigRoutes(path: string): Promise<Route[]> {
  const file = await openConfig(path);
  return file.check({ routes: file.section('routes', (entries) => parseList(entries, parseFileRoute)) }).routes;
}
