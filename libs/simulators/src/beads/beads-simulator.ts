import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, type AddressInfo, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { COMMANDS, type CommandOutput } from './commands.js';
import { BdError, Flags } from './flags.js';
import { SimulatedStore } from './store.js';

export interface BeadsOptions {
  /** The versions differ in which claims they refuse, and only 0.62 needs the `dolt` program. */
  version?: '0.62' | '1.0';
  /** How `show`, `update` and `close` print. An envelope goes around every answer. */
  shape?: 'object' | 'array' | 'envelope';
}

export interface BdFault {
  /** Tested against the arguments, joined by spaces. */
  match: RegExp;
  /** Once by default. */
  times?: number;
  /** These are awaited before and after the command takes effect. */
  before?: () => unknown;
  after?: () => unknown;
  /** The command exits 1 with this on stderr. It takes effect only if `acts` is set, which simulates a lost reply. */
  error?: string;
  acts?: boolean;
  /** Printed in place of its answer. */
  stdout?: string;
}

const NO_DOLT = 'failed to open database: auto-start failed: dolt is not installed (not found in PATH)';

interface Call {
  argv: string[];
  stdin: string;
  dir: string;
  actor: string;
}

/**
 * The executable only relays, so the stores stay in this process, where a test can reach them. It is a bash script,
 * which starts far sooner than Node. Every field but the answer's last ends with a NUL.
 */
const relayTo = (port: number) => `#!/bin/bash
exec 3<>/dev/tcp/127.0.0.1/${port}
printf '%s\\0' "$#" "\${BEADS_DIR:-$PWD/.beads}" "\${BEADS_ACTOR:-maintainer}" "$@" >&3
case " $* " in *' --body-file=- '* | *' --body-file - '*) command -p cat >&3 ;; esac
printf '\\0' >&3
IFS= read -r -d '' complaint <&3 || exit 1
command -p cat <&3
printf '%s' "$complaint" >&2
[ -z "$complaint" ]
`;

/** A `bd` executable with any number of stores. Put `binDir` on the PATH, or run `command`. */
export class BeadsSimulator {
  version: NonNullable<BeadsOptions['version']>;
  shape: NonNullable<BeadsOptions['shape']>;
  hasDolt = true;
  faults: BdFault[] = [];
  /** The arguments of every call. */
  readonly calls: string[][] = [];
  /** Calls that began while another on the same store was under way. */
  overlaps = 0;
  readonly stores: SimulatedStore[] = [];
  readonly binDir = mkdtempSync(join(tmpdir(), 'bd-'));
  readonly command = join(this.binDir, 'bd');
  private readonly underWay = new Map<Socket, string>();
  private readonly server = createServer((socket) => this.accept(socket));

  static async start(options: BeadsOptions = {}): Promise<BeadsSimulator> {
    const simulator = new BeadsSimulator(options);
    await once(simulator.server.listen(0, '127.0.0.1'), 'listening');
    writeFileSync(simulator.command, relayTo((simulator.server.address() as AddressInfo).port), { mode: 0o755 });
    return simulator;
  }

  private constructor({ version = '1.0', shape = 'array' }: BeadsOptions) {
    this.version = version;
    this.shape = shape;
  }

  /** Creates a store, as `bd init` does. */
  addStore(prefix: string, path = join(this.binDir, 'stores', prefix)): SimulatedStore {
    mkdirSync(join(path, '.beads'), { recursive: true });
    const store = new SimulatedStore(path, prefix);
    this.stores.push(store);
    return store;
  }

  async close(): Promise<void> {
    for (const socket of this.underWay.keys()) socket.destroy();
    await once(this.server.close(), 'close');
    rmSync(this.binDir, { recursive: true, force: true });
  }

  private accept(socket: Socket): void {
    let text = '';
    socket.on('error', () => undefined).on('close', () => this.underWay.delete(socket));
    socket.setEncoding('utf8').on('data', (more: string) => {
      text += more;
      const [count, dir = '', actor = '', ...rest] = text.split('\0').slice(0, -1);
      if (rest.length > Number(count)) void this.serve(socket, { dir, actor, stdin: rest.pop() ?? '', argv: rest });
    });
  }

  private async serve(socket: Socket, call: Call): Promise<void> {
    this.calls.push(call.argv);
    if ([...this.underWay.values()].includes(call.dir)) this.overlaps++;
    this.underWay.set(socket, call.dir);
    const fault = this.faults.find(({ match, times = 1 }) => times > 0 && match.test(call.argv.join(' ')));
    if (fault) fault.times = (fault.times ?? 1) - 1;
    await fault?.before?.();
    if (socket.destroyed) return;
    const answer = !fault?.error || fault.acts ? this.answer(call) : { stdout: '', stderr: '' };
    await fault?.after?.();
    this.underWay.delete(socket);
    const told = fault?.error ? { stdout: '', stderr: `Error: ${fault.error}\n` } : answer;
    socket.end(`${told.stderr}\0${fault?.stdout ?? told.stdout}`);
  }

  private answer(call: Call): { stdout: string; stderr: string } {
    const flags = new Flags(call.argv);
    if (flags.words[0] === 'version') return { stdout: `bd version ${this.version}.0 (simulated)\n`, stderr: '' };
    try {
      const printed = this.execute(call, flags);
      return { stdout: flags.get('json') ? this.render(printed) : '✓ Done\n', stderr: '' };
    } catch (error) {
      if (!(error instanceof BdError)) throw error;
      const stdout = error.json && flags.get('json') ? this.render({ always: error.json }) : '';
      return { stdout, stderr: `Error: ${error.message}\n` };
    }
  }

  private execute({ dir, stdin, actor }: Call, flags: Flags): CommandOutput {
    const [name = ''] = flags.words;
    const store = this.stores.find(({ path }) => path === dirname(dir));
    const isBefore1 = this.version === '0.62';
    if (isBefore1 && !this.hasDolt) throw new BdError(NO_DOLT, { error: NO_DOLT });
    if (name === 'init') {
      flags.allow('prefix', 'p', 'skip-hooks', 'skip-agents');
      if (store) throw new BdError('this workspace is already initialized');
      this.addStore(flags.get('prefix') ?? flags.get('p') ?? 'bd', dirname(dir));
      return { always: {} };
    }
    const command = COMMANDS[name];
    if (!command) throw new BdError(`unknown command "${name}" for "bd"`);
    if (!store) throw new BdError('no beads database found');
    return command({ store, flags, stdin, actor: flags.get('actor') ?? actor, isBefore1 });
  }

  private render(printed: CommandOutput): string {
    const data = 'always' in printed ? printed.always : this.shape === 'object' ? printed.one : [printed.one];
    return `${JSON.stringify(this.shape === 'envelope' ? { schema_version: 1, data } : data, null, 2)}\n`;
  }
}
