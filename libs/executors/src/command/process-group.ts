import { setTimeout as sleep } from 'node:timers/promises';
import type { RunContext } from '../executor.js';
import { Backoff } from '../timing.js';
import { RUN_ID_VARIABLE } from './child-environment.js';
import { processTable } from './process-table.js';

/** Between SIGTERM and SIGKILL. */
const GRACE_MS = 3000;

export interface Leader {
  pid: number;
  birth?: string;
}

/**
 * Ends every process of a group, and returns true once none is left.
 * One that even SIGKILL does not end is waited for; only shutdown gives up on it, with false.
 */
export async function endGroup(group: number, run: RunContext): Promise<boolean> {
  if (!signalGroup(group, 'SIGTERM')) return true;
  const killAt = performance.now() + GRACE_MS;
  const backoff = new Backoff(2, 200);
  while (await isAlive(group)) {
    if (performance.now() >= killAt) signalGroup(group, 'SIGKILL');
    if (performance.now() >= killAt + GRACE_MS) {
      if (run.shutdown.aborted) return false;
      run.report({ status: 'running', reason: `Waiting for process group ${group}, which SIGKILL has not ended.` });
    }
    await sleep(backoff.next());
  }
  return true;
}

/**
 * The process groups that an earlier runner left behind for this run. A number alone proves nothing, as pids are
 * recycled: either the leader is the very process that was journalled, or a member carries the run's id.
 * The id also finds a child whose runner died before it could journal the pid.
 */
export async function findOrphanedGroups(runId: string, leader?: Leader): Promise<number[]> {
  const processes = await processTable.list();
  const ownGroup = processes.find(({ pid }) => pid === process.pid)?.group;
  const groups = new Set<number>();
  for (const { pid, group, birth } of processes) {
    // To `kill`, groups 0 and 1 mean our own group and every process.
    if (group <= 1 || group === ownGroup || (leader && group !== leader.pid)) continue;
    const isLeader = pid === leader?.pid && birth === leader.birth;
    if (isLeader || (await processTable.hasVariable(pid, `${RUN_ID_VARIABLE}=${runId}`))) groups.add(group);
  }
  return [...groups];
}

async function isAlive(group: number): Promise<boolean> {
  if (!signalGroup(group, 0)) return false;
  return (await processTable.list()).some((member) => member.group === group && !member.isZombie);
}

/** False when there is no such group. */
function signalGroup(group: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-group, signal);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'ESRCH';
  }
}
