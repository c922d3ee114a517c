import { once } from 'node:events';
import { createServer } from 'node:net';
import { readLogin, SetupError, VERSION, type RunnerLogin } from '#platform/config';
import { messageOf } from '#rules';
import { createParallax, type Parallax } from '#sdk';
import { isSameServer } from '../client/login.js';
import { checkHealth, checkRunnerKey, checkUserKey } from '../client/server-probe.js';
import { findRunnerLogin, isRunnerKey } from '../lifecycle/mode.js';
import { failed, passed, skipped, warning, type Finding, type Machine } from './check.js';

type Outcome = { findings: Finding[]; api?: Parallax };

async function checkAnswering(apiUrl: string): Promise<Finding> {
  const health = await checkHealth(apiUrl);
  if (health.kind !== 'ok') return failed('server', health.problem, health.fix);
  const detail = `Parallax ${health.version} is healthy at ${apiUrl}`;
  return health.version === VERSION
    ? passed('server', detail)
    : warning('server', `${detail}, but this is ${VERSION}.`, 'Upgrade the older one, and restart it.');
}

async function checkClientKey({ settings, mode, commandLine }: Machine, apiUrl: string): Promise<Outcome> {
  const saved = readLogin(settings.dataDir);
  const fromShell = !isRunnerKey(settings.apiKey) && isSameServer(settings.apiUrl ?? apiUrl, apiUrl) && settings.apiKey;
  const apiKey = fromShell || (saved && isSameServer(saved.apiUrl, apiUrl) ? saved.apiKey : undefined);
  const renew = fromShell
    ? 'Correct or unset PARALLAX_API_KEY.'
    : `Run: ${commandLine(mode === 'runner' ? 'init --user-key KEY' : 'org recover')}`;
  if (!apiKey)
    return {
      findings:
        mode === 'runner' ? [] : [warning('user key', 'None is saved, so the other verbs cannot be used.', renew)],
    };

  const verdict = await checkUserKey({ apiUrl, apiKey });
  if (verdict.kind !== 'ok')
    return { findings: [failed('user key', verdict.problem, verdict.kind === 'away' ? verdict.fix : renew)] };
  const detail = `${verdict.readOnly ? 'A read-only' : 'An admin'} key of ${verdict.org}`;
  return { findings: [passed('user key', detail)], api: createParallax({ baseUrl: apiUrl, apiKey }) };
}

async function checkRemoteServer(machine: Machine): Promise<Outcome> {
  const { settings, commandLine } = machine;
  let login: RunnerLogin;
  try {
    login = findRunnerLogin(settings);
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    const problem =
      settings.apiKey && !isRunnerKey(settings.apiKey)
        ? 'PARALLAX_API_KEY is not a runner key (prx_rnr_…).'
        : 'There is none for this server.';
    const fix = `Make one on the server with "${commandLine('keys create --scope runner')}", and give it to "${commandLine('init --mode runner')}" here.`;
    return { findings: [failed('runner key', problem, fix)] };
  }
  const server = await checkAnswering(login.apiUrl);
  if (server.status === 'failed')
    return { findings: [server, skipped('runner key', 'It takes a server to check it.')] };
  const [verdict, client] = await Promise.all([checkRunnerKey(login), checkClientKey(machine, login.apiUrl)]);
  const key =
    verdict.kind === 'ok'
      ? passed('runner key', 'The server takes it, as a runner key')
      : failed('runner key', verdict.problem, verdict.fix);
  return { ...client, findings: [server, key, ...client.findings] };
}

async function checkPort({ settings: { host, port }, commandLine }: Machine): Promise<Finding> {
  const probe = createServer();
  try {
    await once(probe.listen(port, host), 'listening');
    probe.close();
    return warning(
      'server',
      `It is not running. Its address, ${host}:${port}, is free.`,
      `Run: ${commandLine('start')}`,
    );
  } catch (error) {
    const fix = 'Stop whatever has the port, or set PARALLAX_PORT or PARALLAX_HOST in parallax.env.';
    return failed('server', `It is not running, and could not listen: ${messageOf(error)}.`, fix);
  }
}

async function checkOwnServer(machine: Machine): Promise<Outcome> {
  const { settings, processes } = machine;
  const running = processes.find(({ mode }) => mode !== 'runner');
  if (running?.phase === 'starting')
    return { findings: [warning('server', 'It is still starting.', 'Run this again in a moment.')] };
  const apiUrl = running ? (readLogin(settings.dataDir)?.apiUrl ?? running.url) : settings.apiUrl;
  if (!apiUrl) return { findings: [await checkPort(machine)] };
  const server = await checkAnswering(apiUrl);
  if (server.status === 'failed') return { findings: [server] };
  const client = await checkClientKey(machine, apiUrl);
  return { ...client, findings: [server, ...client.findings] };
}

/** Checks the server and the keys to it. The `api` that it returns is handed to the other checks. */
export const checkServer = (machine: Machine) =>
  machine.mode === 'runner' ? checkRemoteServer(machine) : checkOwnServer(machine);
