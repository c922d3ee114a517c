import { dataDirOf, SetupError } from '#platform/config';
import { confirm, Output } from '../client/output.js';
import { commandLineFor } from '../invocation.js';
import { describeProcess, runningProcesses } from './process-records.js';
import { requestReload } from './reload-requests.js';

export async function reload({ json, yes = false }: { json?: boolean; yes?: boolean }): Promise<void> {
  const out = new Output(json);
  const dataDir = dataDirOf();
  const records = runningProcesses(dataDir);
  if (!records.length) {
    throw new SetupError(`Nothing is running in ${dataDir}. Start it: ${commandLineFor(dataDir)('start')}`);
  }
  for (const record of records) {
    let answer = await requestReload(dataDir, record, yes);
    if (!answer.ok && answer.needsConsent) {
      if (await confirm(`${answer.problems.join(' ')} Reload it?`)) answer = await requestReload(dataDir, record, true);
      else answer.problems.push('If that is meant, add --yes.');
    }
    const which = `The ${describeProcess(record)}`;
    if (answer.ok || json) {
      out.entry({ pid: record.pid, mode: record.mode, ...answer }, () =>
        answer.ok ? `${which} reloaded ${answer.summary}.` : '',
      );
    }
    if (answer.ok) for (const warning of answer.warnings) out.note(`Warning: ${warning}`);
    else out.fail([...answer.problems, `${which} keeps its last valid config.`].join('\n'));
  }
}
