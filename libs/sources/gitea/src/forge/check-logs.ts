import { download, ignoreStatus, readLogTail, toCheckLog, type CheckLog, type CommitCheck } from '#sources/port';
import { ifAvailable, type GiteaApi } from '../gitea-api.js';
import { JOB_PAGE } from '../gitea-statuses.js';

interface Linked {
  id: number;
  html_url: string;
}

/** A status names its job only by the job's page. The runs, which lead from there to its id, are shown only to an owner. */
async function findJob(api: GiteaApi, sha: string, page: string): Promise<Linked | undefined> {
  const list = (path: string, field: string) =>
    api.all<Linked>(`${api.repo}/actions/${path}`, { field }).catch(ifAvailable);
  const runPage = page.replace(/\/jobs\/\d+$/, '');
  const run = (await list(`runs?head_sha=${sha}`, 'workflow_runs'))?.find((one) => one.html_url.endsWith(runPage));
  return run && (await list(`runs/${run.id}/jobs`, 'jobs'))?.find((job) => job.html_url.endsWith(page));
}

/** Only a job of Gitea Actions has a log on Gitea. Any other check gives its description and its link. */
export async function readCheckLog(
  api: GiteaApi,
  { id, detail }: Pick<CommitCheck, 'id' | 'detail'>,
): Promise<CheckLog> {
  const page = JOB_PAGE.exec(detail)?.[0];
  const job = page && (await findJob(api, id.split(' ')[0]!, page));
  if (!job) return toCheckLog(detail);
  const url = new URL(`${api.project.apiUrl}${api.repo}/actions/jobs/${job.id}/logs`);
  // Gitea answers 500 for a job that never started, or whose log has expired.
  const log = await readLogTail(download(api.client, url, api.authorization)).catch(ignoreStatus(403, 404, 500));
  return log?.text ? toCheckLog(log.text, log.isCut) : toCheckLog(detail);
}
