import {
  download,
  ignoreStatus,
  readLogTail,
  refusedBy,
  toCheckLog,
  type CheckLog,
  type CommitCheck,
  type Fetcher,
  type RerunResult,
} from '#sources/port';
import { ifAvailable, type GithubApi } from '../github-api.js';
import type { Schemas } from '../github-items.js';

/** The number of a check run, which is also that of its job. A status or a whole workflow run has none. */
const checkRunIn = (id: string) => /^run (\d+)$/.exec(id)?.[1];

export async function readCheckLog(
  api: GithubApi,
  client: Fetcher,
  { id, detail }: Pick<CommitCheck, 'id' | 'detail'>,
): Promise<CheckLog> {
  const run = checkRunIn(id);
  const log = run && ((await readJobLog(api, client, run)) ?? (await readOutput(api, run)));
  return log || toCheckLog(detail);
}

/** Undefined when the check is no job of Actions, its log has expired, or the credential may not read it. */
async function readJobLog(api: GithubApi, client: Fetcher, job: string): Promise<CheckLog | undefined> {
  const answer = await api
    .send('GET', `${api.repo}/actions/jobs/${job}/logs`, { expects: 'redirect' })
    .catch(ifAvailable);
  const location = answer?.headers.location;
  if (!location) return undefined;
  const tail = await readLogTail(download(client, new URL(String(location), api.baseUrl))).catch(
    ignoreStatus(404, 410),
  );
  if (!tail) return undefined;

  // Each step begins with a group, and a failure ends with an error. What follows the last error only cleans up.
  const lines = tail.text.split('\n').map((line) => line.replace(/^\d{4}-[\d-]+T[\d:.]+Z /, ''));
  const isError = (line: string) => line.startsWith('##[error]');
  const firstError = lines.findIndex(isError);
  if (firstError < 0) return toCheckLog(lines.join('\n'), tail.isCut);
  const start = lines.slice(0, firstError).findLastIndex((line) => line.startsWith('##[group]Run '));
  const failedSteps = lines.slice(Math.max(start, 0), lines.findLastIndex(isError) + 1);
  return toCheckLog(failedSteps.join('\n'), tail.isCut && start < 0);
}

/** No fine-grained token can read a check run of a private repository. */
async function readOutput(api: GithubApi, run: string): Promise<CheckLog | undefined> {
  const path = `${api.repo}/check-runs/${run}`;
  const output = (await api.get<Schemas['check-run']>(path).catch(ifAvailable))?.data.output;
  if (!output) return undefined;
  const annotations = output.annotations_count
    ? (await api.get<Schemas['check-annotation'][]>(`${path}/annotations?per_page=100`)).data
    : [];
  const notes = annotations.map((note) => `${note.path}:${note.start_line}: ${note.message ?? note.title}`);
  const text = [output.title, output.summary, output.text, notes.join('\n')].filter(Boolean).join('\n\n');
  return text ? toCheckLog(text) : undefined;
}

/** GitHub restarts nothing while a workflow runs, so all of its failed jobs are restarted at once. */
export async function rerunCheck(api: GithubApi, id: string, signal?: AbortSignal): Promise<RerunResult> {
  const jobId = checkRunIn(id);
  if (!jobId) return { outcome: 'refused', reason: 'Only a job of GitHub Actions can be run again.' };
  try {
    const { data: job } = await api.get<Schemas['job']>(`${api.repo}/actions/jobs/${jobId}`, { signal });
    const path = `${api.repo}/actions/runs/${job.run_id}`;
    const { data: run } = await api.get<Schemas['workflow-run']>(path, { signal });
    if ((run.run_attempt ?? 1) > (job.run_attempt ?? 1)) return { outcome: 'started' };
    if (run.status !== 'completed') return { outcome: 'busy' };
    await api.send('POST', `${path}/rerun-failed-jobs`, { expects: 'nothing', signal });
    return { outcome: 'started' };
  } catch (error) {
    return refusedBy(error, 403, 404, 409, 422);
  }
}
