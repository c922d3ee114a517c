import { cleanText } from '#rules';
import type { CommitCheck, CommitChecks, FetchedOccurrence } from '#sources/port';
import { ifAvailable, type GiteaApi } from './gitea-api.js';
import type { Status } from './gitea-shapes.js';

/** These are the states that a protected branch accepts. */
const PASSED = ['success', 'warning', 'skipped'];

/** The page of a job of Gitea Actions, which reports as a commit status like any other CI. */
export const JOB_PAGE = /\/actions\/runs\/\d+\/jobs\/\d+$/;

/** The latest status of each name. Undefined when the token may not read the code, or the commit is gone. */
function readStatuses(api: GiteaApi, sha: string): Promise<Status[] | undefined> {
  return api.all<Status>(`${api.repo}/commits/${sha}/status`, { field: 'statuses' }).catch(ifAvailable);
}

/** Gitea Actions reports a cancelled job as a failure with these words. */
const isCancelled = ({ description, target_url: url }: Status) =>
  description === 'Has been cancelled' && JOB_PAGE.test(url);

function resultOf(status: Status): CommitCheck['status'] {
  if (status.status === 'pending' || isCancelled(status)) return 'pending';
  return PASSED.includes(status.status) ? 'passed' : 'failed';
}

/** Gitea Actions gives only a path. */
const urlOf = ({ site }: GiteaApi, { target_url: url }: Status) =>
  cleanText(url.startsWith('/') ? new URL(site).origin + url : url);

export async function readChecks(api: GiteaApi, sha: string): Promise<CommitChecks> {
  const statuses = await readStatuses(api, sha);
  return {
    checks: (statuses ?? [])
      .sort((a, b) => a.id - b.id)
      .map((status) => ({
        id: `${sha} ${status.id}`,
        name: cleanText(status.context),
        status: resultOf(status),
        isCancelled: isCancelled(status),
        canRerun: false,
        detail: `${cleanText(status.description)} ${urlOf(api, status)}`.trim(),
        startedAt: new Date(status.created_at),
      })),
    unreadable: statuses ? [] : [`Gitea does not show the statuses of ${sha} to the token.`],
  };
}

export async function readFailures(api: GiteaApi, sha: string): Promise<FetchedOccurrence[]> {
  const statuses = (await readStatuses(api, sha)) ?? [];
  return statuses
    .filter((status) => resultOf(status) === 'failed')
    .map((status) => ({
      type: 'check_failed',
      id: `${sha} ${status.id}`,
      label: cleanText(status.context),
      author: '',
      body: cleanText(status.description),
      url: urlOf(api, status),
      at: new Date(status.created_at),
    }));
}
