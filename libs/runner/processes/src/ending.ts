import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { processTable, type ProcessInfo } from './process-table.js';
import { waitAtMost } from './waiting.js';

/** Every process of a run inherits it, which is how one that has left its parent and its group is found. */
export const RUN_ID_VARIABLE = 'PARALLAX_RUN_ID';

/** This variable is set inside a sandbox, so only the confined program and what it starts have it. */
export const CONFINED_VARIABLE = 'PARALLAX_CONFINED';

/** The time between SIGTERM and SIGKILL. */
const GRACE_MS = 3000;
const LONGEST_PAUSE_MS = 200;

/** After this many rounds of ending a run's processes and finding new ones, they count as stuck. */
const MOST_ROUNDS = 10;

/** A process that a runner started, as its journal names it. */
export const leaderSchema = z.object({ pid: z.int(), birth: z.string().optional() });
export type Leader = z.output<typeof leaderSchema>;

/** What to do about a process that even SIGKILL does not end. It is waited for until `giveUp` aborts. */
export interface StuckPolicy {
  giveUp: AbortSignal;
  onStuck?(reason: string): void;
}

/** `stuck` means that the wait was given up, and that something is still alive. */
export type Ending = 'none' | 'ended' | 'stuck';

/** False when there is no such process. */
function signal(pid: number, name: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, name);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'ESRCH';
  }
}

const signalGroup = (group: number, name: NodeJS.Signals | 0) => signal(-group, name);

async function isAlive(group: number): Promise<boolean> {
  if (!signalGroup(group, 0)) return false;
  return (await processTable.list()).some((member) => member.group === group && !member.isZombie);
}

async function endGroup(group: number, whenStuck: StuckPolicy): Promise<boolean> {
  if (!signalGroup(group, 'SIGTERM')) return true;
  const killAt = performance.now() + GRACE_MS;
  for (let pauseMs = 2; await isAlive(group); pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
    if (performance.now() >= killAt) signalGroup(group, 'SIGKILL');
    if (performance.now() >= killAt + GRACE_MS) {
      if (whenStuck.giveUp.aborted) return false;
      whenStuck.onStuck?.(`Waiting for process group ${group}, which SIGKILL has not ended.`);
    }
    await sleep(pauseMs);
  }
  return true;
}

/** The groups of the matching processes, and those of whatever the members of these groups have started. */
async function groupsFrom(matches: (candidate: ProcessInfo) => boolean): Promise<number[]> {
  const all = await processTable.list();
  const ownGroup = all.find(({ pid }) => pid === process.pid)?.group;
  // To `kill`, groups 0 and 1 mean our own group and every process.
  const others = all.filter(({ group, isZombie }) => group > 1 && group !== ownGroup && !isZombie);
  const groupOf = new Map(others.map(({ pid, group }) => [pid, group]));
  const groups = new Set(others.filter(matches).map(({ group }) => group));
  // A set's iterator also visits what is added on the way.
  for (const known of groups)
    for (const { parent, group } of others) if (groupOf.get(parent) === known) groups.add(group);
  return [...groups];
}

/** The group `first` goes before the others, so that an agent does not see its tools die and start more. */
async function endGroups(groups: number[], first: number | undefined, whenStuck: StuckPolicy): Promise<Ending> {
  if (!groups.length) return 'none';
  if (first && groups.includes(first) && !(await endGroup(first, whenStuck))) return 'stuck';
  const ended = await Promise.all(groups.filter((group) => group !== first).map((group) => endGroup(group, whenStuck)));
  return ended.includes(false) ? 'stuck' : 'ended';
}

/**
 * Bubblewrap kills all that is inside it as soon as one of its own processes is signalled. So the program is signalled
 * alone first, and is given the usual time to save its session.
 */
export async function askConfinedToEnd(leader: number, mark: string, exited: Promise<void>): Promise<void> {
  const [all, marked] = await Promise.all([
    processTable.list(),
    processTable.withVariable(`${CONFINED_VARIABLE}=${mark}`),
  ]);
  // On macOS the leader is the program itself.
  if (marked.includes(leader)) return;
  // The leader is a shell, its child is bubblewrap, and that one's child leads the group that the program is in.
  const outer = all.flatMap(({ pid, group }) => (group === leader ? pid : []));
  const inner = all.find(({ parent, group }) => outer.includes(parent) && group !== leader)?.group;
  const programs = all.filter(({ pid, group }) => group === inner && marked.includes(pid));
  if (!programs.filter(({ pid }) => signal(pid, 'SIGTERM')).length) return;
  await waitAtMost(GRACE_MS, exited);
}

/** Ends the group that this process has just started a child in, with everything that still descends from it. */
export async function endTree(group: number, whenStuck: StuckPolicy): Promise<Ending> {
  if (!signalGroup(group, 0)) return 'none';
  const descendants = await groupsFrom((candidate) => candidate.group === group);
  return endGroups([...new Set([group, ...descendants])], group, whenStuck);
}

/**
 * Ends everything that a run has started, under this runner or an earlier one, and whatever that starts as it goes.
 * A pid alone proves nothing, as pids are recycled: a process is the run's if it is the very `leader` that was
 * journalled, or carries the run's id, or shares a group with or descends from such a process.
 */
export async function endProcessesOf(runId: string, whenStuck: StuckPolicy, leader?: Leader): Promise<Ending> {
  for (let round = 0; ; round++) {
    const soFar = round ? 'ended' : 'none';
    if (round >= MOST_ROUNDS && whenStuck.giveUp.aborted) return 'stuck';
    if (round >= MOST_ROUNDS) whenStuck.onStuck?.('Its processes are being ended, and something keeps starting more.');
    const marked = new Set(await processTable.withVariable(`${RUN_ID_VARIABLE}=${runId}`));
    if (!marked.size && !leader) return soFar;
    const groups = await groupsFrom(
      ({ pid, birth }) => marked.has(pid) || (pid === leader?.pid && birth === leader.birth),
    );
    const ending = await endGroups(groups, leader?.pid, whenStuck);
    if (ending !== 'ended') return ending === 'none' ? soFar : ending;
  }
}
