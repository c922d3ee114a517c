import { dataDirOf, SetupError } from '#platform/config';
import { Output } from '../client/output.js';
import { findService, type Service } from '../service/installed-service.js';
import {
  assertReachable,
  describeProcess,
  isAlive,
  runningProcesses,
  signalProcess,
  type ProcessRecord,
} from './process-records.js';
import { GRACE_SECONDS, STOP_WITHIN_SECONDS, waitFor } from './timing.js';

export function assertOursToStop(record: ProcessRecord): void {
  assertReachable(record);
  if (record.owner !== 'other-service') return;
  throw new SetupError(
    `The ${describeProcess(record)} belongs to a service that Parallax did not install, which may start it again. ` +
      'Use systemctl or launchctl.',
  );
}

const isWaitingForCommands = (dataDir: string, { id }: ProcessRecord) =>
  runningProcesses(dataDir).some((record) => record.id === id && record.isWaitingForCommands);

/** Says why the stop takes long, if commands are the reason. Returns when it has said so, or at `isOver`. */
async function explainWait(out: Output, dataDir: string, records: ProcessRecord[], isOver: () => boolean) {
  const isWaiting = () =>
    records.some((record) => !record.isWaitingForCommands && isWaitingForCommands(dataDir, record));
  await waitFor(Infinity, () => isOver() || isWaiting());
  if (isOver()) return;
  out.note(`Waiting up to ${GRACE_SECONDS} s for running commands to finish. A second "stop" ends them now.`);
}

/** A second signal ends the wait of an earlier stop. It is repeated for 2 s, since those in the first second are ignored. */
function cutWaitShort(dataDir: string, record: ProcessRecord) {
  return waitFor(2, () => {
    signalProcess(dataDir, record, 'SIGTERM');
    return !isAlive(dataDir, record);
  });
}

async function endProcess(out: Output, dataDir: string, record: ProcessRecord): Promise<void> {
  const isGone = () => !isAlive(dataDir, record);
  // If its service manager has just signalled it, a second signal would cut its commands short.
  if (!isWaitingForCommands(dataDir, record)) signalProcess(dataDir, record, 'SIGTERM');
  if (!(await waitFor(STOP_WITHIN_SECONDS, isGone))) {
    out.note(`Warning: the ${describeProcess(record)} did not stop in ${STOP_WITHIN_SECONDS} s, so it is killed.`);
    signalProcess(dataDir, record, 'SIGKILL');
    if (!(await waitFor(STOP_WITHIN_SECONDS, isGone)))
      throw new SetupError(`The ${describeProcess(record)} is still running.`);
  }
  out.entry(record, () => `Stopped the ${describeProcess(record)}.`);
}

/** Resolves once they are gone. A service goes through its manager, which would otherwise start it again. */
export async function stopProcesses(out: Output, dataDir: string, records: ProcessRecord[], service?: Service) {
  records.forEach(assertOursToStop);
  for (const record of records) if (record.isWaitingForCommands) await cutWaitShort(dataDir, record);
  // Runners stop first, so that their last reports still reach the server.
  const ordered = records.toSorted((a, b) => Number(b.mode === 'runner') - Number(a.mode === 'runner'));
  let isOver = false;
  const stopAll = async () => {
    // The service is stopped even if no process runs, since the manager may be between two attempts.
    await service?.manager.stop();
    for (const record of ordered) await endProcess(out, dataDir, record);
  };
  await Promise.all([stopAll().finally(() => (isOver = true)), explainWait(out, dataDir, records, () => isOver)]);
}

export async function stop(): Promise<void> {
  const out = new Output();
  const dataDir = dataDirOf();
  const [records, service] = [runningProcesses(dataDir), findService(dataDir)];
  await stopProcesses(out, dataDir, records, service);
  if (!records.length) out.result({}, () => `Nothing is running in ${dataDir}.`);
  if (service)
    out.note(`The ${service.manager.name} service stays installed, and starts again at the next login or boot.`);
}
