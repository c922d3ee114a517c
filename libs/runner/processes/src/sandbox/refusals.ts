import type { Readable } from 'node:stream';
import type { Confinement } from './confinement.js';
import { isListening } from './network.js';

const MOST_NOTICES = 10;
const MOST_LOOKS = 500;

/** How far from the words of an error its path is looked for. */
const NEAR = 300;

const MISSING = /no such file or directory|ENOENT|cannot find module/gi;
const FORBIDDEN = /read-only file system|EROFS|operation not permitted|EPERM/gi;
const SOCKET = /(?:listen|connect) EPERM|socket[^\n]{0,120}operation not permitted/i;
const UNREACHABLE = /ECONNREFUSED|connection refused|(?:failed|unable) to connect|error sending request/i;
const LOCAL_ADDRESS = /\b(localhost|127\.0\.0\.1)(?::| port )(\d{1,5})/g;
const PATH = /(?<![\w/:.~-])\/[\w.@+/-]+/g;

/**
 * The kernel tells only the process what it was refused, and a hidden file just seems to be missing. So this reads the
 * errors that the process prints, and advises on those whose path the sandbox really keeps from it.
 */
export function watchForRefusals(streams: Readable[], confinement: Confinement): void {
  const told = new Set<string>();
  let looks = 0;
  const tell = (what: string, grant: string) => {
    if (told.has(grant) || told.size >= MOST_NOTICES) return;
    told.add(grant);
    confinement.onRefusal(
      `The sandbox refused ${what}. To allow it, give ${confinement.owner} isolation: { ${grant} }.`,
    );
  };
  const look = (text: string, error: RegExp, kinds: string[]) => {
    for (const { index } of text.matchAll(error)) {
      if (++looks > MOST_LOOKS) return;
      // A coding CLI prints its tools' output as JSON, in which a line ends with these two characters.
      const [before, after] = [text.slice(Math.max(index - NEAR, 0), index), text.slice(index, index + NEAR)].map(
        (part) => part.split(/\n|\\n/),
      );
      for (const [path] of `${before!.at(-1)}${after![0]}`.matchAll(PATH)) {
        const grant = confinement.grantFor(path.replace(/[./]+$/, ''));
        // A program names itself at the start of its errors.
        if (grant && kinds.some((kind) => grant.startsWith(kind)) && !/\/s?bin\/[\w.-]+$/.test(path)) tell(path, grant);
      }
    }
  };
  // The sandbox has a loopback of its own, so the proxy never hears of a connection to a server on the machine's.
  const lookAtLoopback = (text: string, hosts: string[]) => {
    for (const [, host, port] of text.matchAll(LOCAL_ADDRESS)) {
      if (++looks > MOST_LOOKS) return;
      const address = `${host}:${port}`;
      if (!hosts.includes(address) && isListening(Number(port)))
        tell(`a connection to ${address}`, `hosts: ['${address}']`);
    }
  };
  for (const stream of streams) {
    stream.on('data', (chunk: Buffer | string) => {
      if (looks > MOST_LOOKS) return;
      const text = chunk.toString();
      look(text, MISSING, ['read']);
      look(text, FORBIDDEN, ['read', 'write']);
      if (confinement.hosts?.length && UNREACHABLE.test(text)) lookAtLoopback(text, confinement.hosts);
      if (!confinement.mayUseSockets && SOCKET.test(text)) tell('a Unix socket', 'sockets: true');
    });
  }
}
