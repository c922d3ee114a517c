import { fold, type Edit, type Item } from '#rules';
import { ignoreStatus } from '../tracker-error.js';
import type { GithubApi } from './github-api.js';
import type { Schemas } from './github-items.js';

type IssueEvent = Schemas['issue-event'];

/** Older servers lack some of these endpoints, and a narrow token may not read them. */
const ifAvailable = ignoreStatus(400, 403, 404, 410, 422);

const EDITOR_QUERY = `query ($owner: String!, $repo: String!, $number: Int!) {
  repository(owner: $owner, name: $repo) {
    issueOrPullRequest(number: $number) {
      ... on Issue { editor { login } }
      ... on PullRequest { editor { login } }
    }
  }
}`;

const EVENTS_OF: Partial<Record<Edit['field'], string[]>> = {
  labels: ['labeled', 'unlabeled'],
  assignees: ['assigned', 'unassigned'],
  reviewers: ['review_requested', 'review_request_removed'],
  title: ['renamed'],
  state: ['closed', 'reopened', 'merged'],
  isDraft: ['ready_for_review', 'convert_to_draft'],
  baseBranch: ['base_ref_changed'],
};

export async function findAuthors(api: GithubApi, before: Item, after: Item, edits: readonly Edit[]) {
  const needsEvents = edits.some(({ field }) => EVENTS_OF[field]);
  const events = (needsEvents && (await readEvents(api, after).catch(ifAvailable))) || [];
  const authors: (string | null)[] = [];
  for (const edit of edits) {
    if (edit.field === 'headSha') authors.push(await pusherOf(api, before, after));
    else if (edit.field === 'body') authors.push(await editorOf(api, after));
    else authors.push(authorIn(events, edit));
  }
  return authors;
}

async function readEvents(api: GithubApi, item: Item): Promise<IssueEvent[]> {
  const events: IssueEvent[] = [];
  for await (const page of api.pages<IssueEvent>(`${api.repo}/issues/${item.number}/events?per_page=100`)) {
    events.push(...page);
  }
  return events.sort((a, b) => Number(a.id) - Number(b.id));
}

function subjectOf({ label, assignee, requested_reviewer, requested_team }: IssueEvent): string {
  return fold(label?.name ?? assignee?.login ?? requested_reviewer?.login ?? requested_team?.slug ?? '');
}

function authorIn(events: IssueEvent[], edit: Edit): string | null {
  const kinds = EVENTS_OF[edit.field] ?? [];
  const last = events.findLast(
    (event) => kinds.includes(event.event) && (!('name' in edit) || subjectOf(event) === fold(edit.name)),
  );
  if ('name' in edit && last?.event !== kinds[edit.added ? 0 : 1]) {
    // Submitting a review clears the request and leaves no event of its own.
    return edit.field === 'reviewers' && !edit.added && !last?.requested_team ? edit.name : null;
  }
  return (last?.assigner ?? last?.review_requester ?? last?.actor)?.login ?? null;
}

async function pusherOf(api: GithubApi, before: Item, after: Item): Promise<string | null> {
  const ref = encodeURIComponent(`refs/heads/${after.headBranch}`);
  const activity = await api
    .get<Schemas['activity'][]>(`${api.repo}/activity?ref=${ref}&per_page=30`)
    .catch(ifAvailable);
  const pushes = activity?.data ?? [];
  const newest = pushes.findIndex((push) => push.after === after.headSha);
  if (newest >= 0) {
    const oldest = pushes.findIndex((push) => push.before === before.headSha);
    const pushers = new Set(pushes.slice(newest, Math.max(newest, oldest) + 1).map(({ actor }) => actor?.login));
    // More than one pusher cannot all be the agent, so together they name no single login.
    return [...pushers].filter(Boolean).join(', ') || null;
  }
  // A fork's pushes are not in this repository's activity.
  const commit = await api.get<Schemas['commit']>(`${api.repo}/commits/${after.headSha}`).catch(ifAvailable);
  const logins = [commit?.data.committer?.login, commit?.data.author?.login];
  return logins.find((login) => login && login !== 'web-flow') ?? null;
}

async function editorOf(api: GithubApi, item: Item): Promise<string | null> {
  const [owner, repo] = item.repository.split('/');
  type Found = { repository?: { issueOrPullRequest?: { editor?: { login: string } } } };
  const found = await api.graphql<Found>(EDITOR_QUERY, { owner, repo, number: item.number }).catch(ifAvailable);
  return found?.repository?.issueOrPullRequest?.editor?.login ?? null;
}
