import { dataDirOf } from '#platform/config';
import { duration } from '../client/durations.js';
import { Output } from '../client/output.js';
import { commandLineFor } from '../invocation.js';
import { logPath, logTail } from '../lifecycle/log-file.js';
import { describeProcess, runningProcesses, type ProcessRecord } from '../lifecycle/process-records.js';
import { indented } from '../words.js';
import { findService, problemsOf, type Service } from './installed-service.js';

const LOG_LINES_SHOWN = 10;

function describeRunning(record: ProcessRecord): string {
  const doing = {
    starting: 'starting',
    connecting: `waiting for ${record.url}`,
    ready: `${record.mode === 'runner' ? 'for' : 'at'} ${record.url}`,
  }[record.phase];
  return `${describeProcess(record)}, up ${duration(record.startedAt)}, ${doing}`;
}

async function inspect(service: Service) {
  const { manager, node, bin, launch } = service;
  const unknown = (error: Error) => ({ hasFailed: false, detail: `unknown: ${error.message}` });
  const { detail: state, hasFailed } = await manager.state().catch(unknown);
  return { manager: manager.name, file: manager.file, ...launch, node, bin, state, hasFailed };
}

/** Exits 1 unless something runs, and the service, if there is one, could start again. */
export async function serviceStatus({ json }: { json?: boolean }): Promise<void> {
  const out = new Output(json);
  const dataDir = dataDirOf();
  const commandLine = commandLineFor(dataDir);
  const [records, installed] = [runningProcesses(dataDir), findService(dataDir)];
  const service = installed ? await inspect(installed) : null;
  const problems = installed ? problemsOf(installed).map((problem) => `${problem} Run: ${installed.reinstall}`) : [];
  if (service?.hasFailed)
    problems.push(`The service keeps failing. Its log ends:\n${indented(logTail(dataDir, LOG_LINES_SHOWN))}`);
  else if (!records.length) problems.push(`Nothing is running. Run: ${commandLine('start')}`);

  const processes = records.map(({ pid, mode, owner, phase, url, startedAt }) => ({
    pid,
    mode,
    owner,
    phase,
    url,
    startedAt,
  }));
  out.result({ service, processes, log: logPath(dataDir), problems }, () =>
    out.fields({
      Service: service
        ? `${service.mode} under ${service.manager}: ${service.state}`
        : `not installed (${commandLine('runner install')})`,
      ...(service && { File: service.file, Node: service.node }),
      Running: records.map(describeRunning).join('; ') || 'nothing',
      Log: logPath(dataDir),
    }),
  );
  if (problems.length) out.fail(problems.join('\n'));
}
