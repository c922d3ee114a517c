import { join } from 'node:path';
import which from 'which';
import { shellWord } from '#rules';
import type { Confinement } from './confinement.js';
import { INNER_WATCH, underOuterWatch } from './lifeline.js';
import { wayOutTo } from './network.js';
import type { Proxy } from './proxy.js';

const SHELL = '/bin/sh';

/** The library looks for its shell with a process that it gives one second, which a busy machine can miss. */
const TRIES = 5;

export interface Wrapped {
  command: string[];
  /** Call it once the process is gone. */
  release(): Promise<void>;
}

const silent = (line: string) => `{ ${line}; } >/dev/null 2>&1 </dev/null`;

async function scriptOf(command: string[], { hosts, env, prelude }: Confinement, isWatched: boolean): Promise<string> {
  const network = hosts && wayOutTo(hosts, process.platform === 'linux' ? await which('socat') : undefined);
  // These are set inside the sandbox, after the library has set its own.
  const variables: Confinement['env'] = { ...env, ...network?.env };
  return [
    ...(isWatched ? [INNER_WATCH] : []),
    ...(network?.prelude ?? []).map(silent),
    ...Object.entries(variables).flatMap(([name, value]) =>
      value === undefined ? [] : `export ${name}=${shellWord(value)}`,
    ),
    ...prelude.map(silent),
    `exec ${command.map(shellWord).join(' ')}`,
  ].join('\n');
}

async function wrapperFor(command: string, confinement: Confinement, proxy: Proxy | undefined) {
  const { hidden, readable, writable, hosts, mayUseSockets } = confinement;
  const common = {
    command,
    binShell: SHELL,
    needsNetworkRestriction: hosts !== undefined,
    readConfig: { denyOnly: hidden, allowWithinDeny: [...readable, ...(proxy?.socket ? [proxy.socket] : [])] },
    writeConfig: writable && {
      allowOnly: ['/dev/null', '/dev/stdout', '/dev/stderr', '/dev/tty', ...writable],
      denyWithinAllow: confinement.protected,
    },
    allowAllUnixSockets: mayUseSockets,
    allowGitConfig: true,
  };
  if (process.platform === 'darwin') {
    // The library takes such a path for a pattern there, which would not match the folder that is to be hidden.
    const odd = [...hidden, ...confinement.protected].find((path) => /[[\]]/.test(path));
    if (odd) throw new Error(`On macOS, the sandbox cannot protect a path with [ or ] in it. Rename ${odd}.`);
    const { wrapCommandWithSandboxMacOS } =
      await import('@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js');
    const readConfig = {
      ...common.readConfig,
      allowWithinDeny: [...readable, ...(writable ?? []).filter((path) => path !== '/')],
    };
    // A writable folder is no mount point there, so it could be swapped for a link that the next run would follow.
    // The library keeps each folder above a protected path in its place.
    const anchors = (writable ?? []).map((folder) => join(folder, '.parallax-anchor'));
    const line = wrapCommandWithSandboxMacOS({
      ...common,
      readConfig,
      writeConfig: common.writeConfig && {
        ...common.writeConfig,
        denyWithinAllow: [...confinement.protected, ...anchors],
      },
      httpProxyPort: proxy?.port,
      proxyAuthToken: proxy?.token,
      allowPty: true,
    });
    return { line, cleanUp: () => undefined };
  }
  const linux = await import('@anthropic-ai/sandbox-runtime/dist/sandbox/linux-sandbox-utils.js');
  const line = await linux.wrapCommandWithSandboxLinux({
    ...common,
    // The programs are given by absolute path, since the process's own PATH may lead into its lane.
    bwrapPath: await which('bwrap'),
    socatPath: proxy && (await which('socat')),
    httpSocketPath: proxy?.socket,
    socksSocketPath: proxy?.socket,
    // The library's search for files to protect is switched off, since it would search the runner's folder.
    ripgrepConfig: { command: '/bin/true' },
  });
  return { line, cleanUp: () => linux.cleanupBwrapMountPoints() };
}

/** The command that runs this one in a sandbox: bubblewrap on Linux, and Seatbelt on macOS. With `hasLifeline`, the caller must give it that descriptor. */
export async function wrap(
  command: string[],
  confinement: Confinement,
  { hasLifeline = false } = {},
): Promise<Wrapped> {
  const isWatched = hasLifeline && process.platform === 'linux';
  const { hosts, owner } = confinement;
  const refuse = (address: string) =>
    confinement.onRefusal(
      `The sandbox refused a connection to ${address}. To allow it, give ${owner} isolation: { hosts: ['${address}'] }.`,
    );
  const proxy = hosts && (await (await import('./proxy.js')).startProxy(hosts, refuse));
  for (let tries = 1; ; tries++) {
    try {
      const { line, cleanUp } = await wrapperFor(await scriptOf(command, confinement, isWatched), confinement, proxy);
      return {
        command: [SHELL, '-c', isWatched ? underOuterWatch(line) : `exec ${line}`],
        async release() {
          cleanUp();
          await proxy?.close();
        },
      };
    } catch (error) {
      if (tries < TRIES) continue;
      await proxy?.close();
      throw error;
    }
  }
}
