import { existsSync } from 'node:fs';
import { dataDirOf, readEnvironment, readSettings, SetupError } from '#platform/config';
import { messageOf } from '#rules';
import { Output } from '../client/output.js';
import { assertRunnable, findService, type Service } from '../service/installed-service.js';
import { checkLaunch, isRunnersServerAway, variablesToResume, type Launch } from './launch.js';
import { runningProcesses, type ProcessRecord } from './process-records.js';
import { environmentOfService, modesConflict, start, startDetached, startService } from './start.js';
import { stopProcesses } from './stop.js';

async function check(launch: Launch, environment: NodeJS.ProcessEnv): Promise<void> {
  const settings = readSettings(environment);
  await checkLaunch(settings, launch, environment);
  if (launch.mode === 'runner') await isRunnersServerAway(settings);
}

/** Plans how to start each process again, servers first. Throws if one would not come back. */
async function planStarts(out: Output, dataDir: string, records: ProcessRecord[], service: Service | undefined) {
  const starts: { launch: Launch; begin: () => Promise<void> }[] = [];
  const isReplaced = ({ owner, mode }: ProcessRecord) =>
    service && (owner === 'service' || modesConflict(mode, service.launch.mode));
  if (service) {
    assertRunnable(service);
    await check(service.launch, environmentOfService(dataDir));
    starts.push({ launch: service.launch, begin: () => startService(out, dataDir, service) });
  }
  for (const record of records.filter((record) => !isReplaced(record))) {
    const own = variablesToResume(dataDir, record);
    await check(record, readEnvironment(own));
    const cwd = existsSync(record.cwd) ? record.cwd : dataDir;
    starts.push({ launch: record, begin: () => startDetached(out, record, cwd, own) });
  }
  return starts.sort((a, b) => Number(a.launch.mode === 'runner') - Number(b.launch.mode === 'runner'));
}

export async function restart(): Promise<void> {
  const out = new Output();
  const dataDir = dataDirOf();
  const [records, service] = [runningProcesses(dataDir), findService(dataDir)];
  if (!records.length) return start({});

  const starts = await planStarts(out, dataDir, records, service).catch((error: unknown) => {
    throw new SetupError(`${messageOf(error)}\nIt would not come back as it is, so it was left running.`);
  });
  await stopProcesses(out, dataDir, records, service);
  for (const { begin } of starts) await begin();
}
