import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import { promisify } from 'node:util';

export interface ProcessInfo {
  pid: number;
  parent: number;
  group: number;
  /** The process is dead but not reaped. In a container without an init, it never will be. */
  isZombie: boolean;
  /** When it started, in no particular format. A recycled pid has another. */
  birth: string;
}

export interface ProcessTable {
  list(): Promise<ProcessInfo[]>;
  find(pid: number): Promise<ProcessInfo | undefined>;
  /** The pids that were started with `NAME=value`, of those whose environment can be read. */
  withVariable(assignment: string): Promise<number[]>;
}

const listPids = async () => (await readdir('/proc')).map(Number).filter(Number.isInteger);

/** Keeps the open files well under any limit. */
const READS_AT_ONCE = 64;

/** Reads `/proc`, since a slim Linux image may have no `ps`. */
const procTable: ProcessTable = {
  list: async () => (await listPids()).flatMap((pid) => readStat(pid) ?? []),
  find: (pid) => Promise.resolve(readStat(pid)),
  async withVariable(assignment) {
    const pids = await listPids();
    const found: number[] = [];
    const look = async (pid: number) => {
      const environment = await readFile(`/proc/${pid}/environ`, 'utf8').catch(() => '');
      if (environment.split('\0').includes(assignment)) found.push(pid);
    };
    while (pids.length) await Promise.all(pids.splice(0, READS_AT_ONCE).map(look));
    return found;
  },
};

let bootId: string | undefined;

function readStat(pid: number): ProcessInfo | undefined {
  const stat = readOrBlank(`/proc/${pid}/stat`);
  if (!stat) return undefined;
  bootId ??= readOrBlank('/proc/sys/kernel/random/boot_id').trim();
  // The fields follow the program's name, which may itself hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return {
    pid,
    parent: Number(fields[1]),
    group: Number(fields[2]),
    isZombie: fields[0] === 'Z',
    birth: `${bootId}/${fields[19]}`,
  };
}

function readOrBlank(file: string): string {
  try {
    return readFileSync(file, 'utf8');
  } catch {
    return '';
  }
}

const COLUMNS = ['pid=', 'ppid=', 'pgid=', 'stat=', 'lstart='].flatMap((column) => ['-o', column]);

/** Runs `ps`, for macOS and the BSDs. */
export const psTable: ProcessTable = {
  list: async () => parseRows(await ps(['-A', ...COLUMNS])),
  find: async (pid) => parseRows(await ps(['-p', String(pid), ...COLUMNS]).catch(() => ''))[0],
  async withVariable(assignment) {
    const lines = (await ps(['axeww', '-o', 'pid=', '-o', 'command='])).split('\n');
    return lines.filter((line) => line.split(/\s/).includes(assignment)).map((line) => parseInt(line));
  },
};

async function ps(args: string[]): Promise<string> {
  // A fixed locale and zone keep a start time the same from one runner to the next.
  const options = { env: { LC_ALL: 'C', TZ: 'UTC' }, maxBuffer: 16 * 1024 * 1024 };
  return (await promisify(execFile)('/bin/ps', args, options)).stdout;
}

function parseRows(text: string): ProcessInfo[] {
  return text
    .split('\n')
    .filter((line) => line.trim())
    .map((line) => {
      const [pid, parent, group, state = '', ...birth] = line.trim().split(/\s+/);
      return {
        pid: Number(pid),
        parent: Number(parent),
        group: Number(group),
        isZombie: state.startsWith('Z'),
        birth: birth.join(' '),
      };
    });
}

export const processTable = process.platform === 'linux' ? procTable : psTable;
