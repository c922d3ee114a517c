import { watchedBy } from '#descriptions';
import type { Server } from '#apps/server';
import { VERSION, type ConfigFile, type Settings } from '#platform/config';
import { shellWord } from '#rules';
import { commandLineWith, dataDirVariable, savedLoginOnly } from '../invocation.js';
import { listedWithAnd } from '../words.js';
import { printNotice } from './process.js';

type Overview = Awaited<ReturnType<Server['overview']>>;

const MOST_NAMED = 8;

function named(names: string[]): string {
  const more = names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : '';
  return names.length ? names.slice(0, MOST_NAMED).join(', ') + more : 'none yet';
}

/** Leaves out the user, password and query, any of which may be secret. */
function addressOf(url: string): string {
  if (!URL.canParse(url)) return 'the address in the environment';
  const { host, pathname } = new URL(url);
  return host + pathname.replace(/^\/$/, '');
}

function storageOf({ databaseUrl, redisUrl, dataDir }: Settings) {
  return {
    database: databaseUrl ? `Postgres at ${addressOf(databaseUrl)}` : `embedded, in ${dataDir}`,
    queue: redisUrl ? `BullMQ on Redis at ${addressOf(redisUrl)}` : 'BullMQ on that database',
  };
}

/** What the server watches and where to look at it. Without `agents`, it has no runner of its own. */
export async function describeServer(
  settings: Settings,
  server: Server,
  dashboard: string,
  agents?: { profile: string }[],
) {
  const overview = await server.overview();
  const { publicUrl: url } = server;
  const { database, queue } = storageOf(settings);
  const profiles = agents?.map(({ profile }) => profile);
  const text = [
    `Parallax ${VERSION} is up at ${url}`,
    '',
    `  Projects  ${named(overview.projects.map((project) => `${project.id} (${watchedBy(project)})`))}`,
    `  Agents    ${profiles ? named(profiles) : 'those that runners offer'}`,
    `  Routes    ${overview.routeCount}`,
    `  Database  ${database}`,
    `  Queue     ${queue}`,
    `  Dashboard ${dashboard}`,
    `  API       ${url}/docs (Swagger UI)`,
    `  Jobs      ${url}/queues (Bull Board: any user name, and the admin key as password)`,
  ].join('\n');
  return { text, facts: { url, ...overview, agents: profiles, database, queue } };
}

export function listSteps(steps: [what: string, command: string][]): string {
  return steps.map(([what, command]) => `  ${what}\n    ${command}`).join('\n');
}

const savedLoginCommandLine = ({ dataDir }: Settings) =>
  commandLineWith({ ...savedLoginOnly(), ...dataDirVariable(dataDir) });

function nextSteps(settings: Settings, overview: Overview, file?: ConfigFile, agents?: { profile: string }[]): string {
  const commandLine = savedLoginCommandLine(settings);
  const steps: [string, string][] = [['See how it is doing, from another terminal:', commandLine('status')]];
  const [agent] = agents ?? [];
  if (agent) {
    steps.push(['Try an agent:', commandLine(`run --agent ${shellWord(agent.profile)} --prompt 'Say hello.'`)]);
  } else if (!agents) {
    steps.push(['Make a key for a runner:', commandLine('keys create --scope runner')]);
  }
  if (overview.routeCount) steps.push(['See what happened, and why:', commandLine('events')]);

  const lacking = [
    agents && !agent && 'an agent',
    !overview.projects.length && 'a project',
    !overview.routeCount && 'a route',
  ];
  const wanted = listedWithAnd(lacking.filter((part) => typeof part === 'string'));
  if (wanted && file)
    steps.push([
      `Add ${wanted} with "${commandLine('init')}" or in this file, then "${commandLine('reload')}":`,
      file.path,
    ]);
  else if (wanted) steps.push([`Add ${wanted}:`, commandLine('--help')]);
  if (agents && !agent) {
    // The demo is told to take any free port, since this process has the usual one.
    steps.push([
      'Or watch it work first, on a simulated tracker and Hermes:',
      commandLineWith({ PARALLAX_PORT: '0' })('up --demo'),
    ]);
  }
  return `Next:\n${listSteps(steps)}`;
}

/** A sign-in link makes its reader an admin, so none goes to a log, except beside the admin key of a first start. */
async function dashboardLink(settings: Settings, server: Server): Promise<string> {
  if (process.stdout.isTTY || server.newAdminKey) {
    return `${(await server.signInLink()).url} (signs you in once, if opened soon)`;
  }
  return `${server.publicUrl}/ (for a link that signs you in: ${savedLoginCommandLine(settings)('dashboard')})`;
}

export async function announce(settings: Settings, server: Server, file?: ConfigFile, agents?: { profile: string }[]) {
  const { text, facts } = await describeServer(settings, server, await dashboardLink(settings, server), agents);
  const config = `  Config    ${file?.path ?? 'none'}`;
  printNotice(settings, `\n${text}\n${config}\n\n${nextSteps(settings, facts, file, agents)}\n`, facts);
}
