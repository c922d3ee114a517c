// `reload` leaves a request beside the process's record and signals it, and the process leaves its answer there.
// So a runner opens no port, and a data folder may be deeper than a socket's path allows.
import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { SetupError } from '#platform/config';
import { describeProcess, isAlive, recordsFolder, signalProcess, type ProcessRecord } from './process-records.js';
import { waitFor } from './timing.js';

/** SIGHUP is taken: it stops a process whose terminal has closed. */
export const RELOAD_SIGNAL = 'SIGUSR2';

const ANSWER_WITHIN_SECONDS = 120;

export type ReloadAnswer =
  { ok: true; summary: string; warnings: string[] } | { ok: false; problems: string[]; needsConsent?: true };

/** The text of a request whose sender has agreed to a reload that removes everything. */
const CONSENT = 'yes';

const answerTo = (request: string) => request.replace(/request$/, 'answer');

export async function requestReload(dataDir: string, record: ProcessRecord, mayEmpty: boolean): Promise<ReloadAnswer> {
  const request = join(recordsFolder(dataDir), `${record.id}.${randomBytes(8).toString('hex')}.request`);
  const answer = answerTo(request);
  writeFileSync(request, mayEmpty ? CONSENT : '', { mode: 0o600 });
  try {
    signalProcess(dataDir, record, RELOAD_SIGNAL);
    await waitFor(ANSWER_WITHIN_SECONDS, () => existsSync(answer) || !isAlive(dataDir, record));
    if (existsSync(answer)) return JSON.parse(readFileSync(answer, 'utf8')) as ReloadAnswer;
    const what = isAlive(dataDir, record)
      ? `has not answered in ${ANSWER_WITHIN_SECONDS} s`
      : 'stopped before it answered';
    throw new SetupError(`The ${describeProcess(record)} ${what}. See its log.`);
  } finally {
    for (const file of [request, answer]) rmSync(file, { force: true });
  }
}

/** Requests are taken before `reload` reads anything, so no answer is about a file older than its request. */
export async function answerRequests(
  dataDir: string,
  id: string,
  reload: (mayEmpty: boolean) => Promise<ReloadAnswer>,
): Promise<void> {
  const folder = recordsFolder(dataDir);
  const names = readdirSync(folder).filter((name) => name.startsWith(`${id}.`) && name.endsWith('.request'));
  const requests = names.map((name) => join(folder, name));
  const mayEmpty = requests.some((request) => existsSync(request) && readFileSync(request, 'utf8') === CONSENT);
  for (const request of requests) rmSync(request, { force: true });
  const answer = JSON.stringify(await reload(mayEmpty));
  for (const request of requests) writeFileAtomic.sync(answerTo(request), answer, { mode: 0o600, fsync: false });
}
