import { readFileSync } from 'node:fs';
import { shellWord } from '#rules';

/** Where the library offers its proxy, inside a sandbox that has a network of its own. */
const PROXY_PORT = 3128;
const LIBRARY_PORTS = [PROXY_PORT, 1080];
const FIRST_UNPRIVILEGED_PORT = 1024;

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])(:|$)/;

/** Matches a listening socket's line in `/proc/net/tcp`. */
const listeningOn = (port: number) => `:${port.toString(16).toUpperCase().padStart(4, '0')} 0+:0000 0A`;

/** Whether a program listens on this port outside the sandbox. Only Linux tells. */
export function isListening(port: number): boolean {
  return ['tcp', 'tcp6'].some((table) => {
    try {
      return new RegExp(listeningOn(port)).test(readFileSync(`/proc/net/${table}`, 'utf8'));
    } catch {
      return false;
    }
  });
}

/** Undefined for an address that a process in the sandbox could not listen on. */
function relayable(address: string): { host: string; port: number } | undefined {
  const [, host, digits] = /^(localhost|127[\d.]+):(\d+)$/.exec(address) ?? [];
  const port = Number(digits);
  return host && port >= FIRST_UNPRIVILEGED_PORT && port < 65_536 && !LIBRARY_PORTS.includes(port)
    ? { host, port }
    : undefined;
}

/** The wait ends after five seconds, and the program then reports the failed connection itself. */
const untilListening = (port: number) =>
  `n=0; until grep -sqE '${listeningOn(port)}' /proc/net/tcp /proc/net/tcp6 || [ $((n += 1)) -gt 500 ]; do sleep 0.01; done`;

/**
 * The shell and the variables that lead a process to these hosts. `socat` is given where the sandbox has a loopback of its own.
 * Parallax and a local model then answer on their usual ports there, and the servers that a project's tests start stay
 * within reach. Elsewhere, loopback goes through the proxy like any other host.
 */
export function wayOutTo(hosts: string[], socat: string | undefined) {
  const local = hosts.filter((host) => LOOPBACK.test(host));
  const relays = socat ? local.flatMap((address) => relayable(address) ?? []) : [];
  // The library would also keep private networks off the proxy, and Parallax or a model may be on one.
  const direct = relays.length === local.length ? 'localhost,127.0.0.1,::1' : '';
  const relaying = relays.map(({ host, port }) => {
    const from = `TCP4-LISTEN:${port},bind=${host === 'localhost' ? '127.0.0.1' : host},fork,reuseaddr,backlog=128`;
    return `(${shellWord(socat!)} -t 60 ${from} PROXY:127.0.0.1:${host}:${port},proxyport=${PROXY_PORT} &)`;
  });
  const ports = socat && hosts.length ? [PROXY_PORT, ...relays.map(({ port }) => port)] : [];
  return {
    prelude: [...relaying, ...ports.map(untilListening)],
    env: { NO_PROXY: direct, no_proxy: direct, NODE_USE_ENV_PROXY: '1' },
  };
}
