import type { LinearDocument as Linear } from '@linear/sdk';
import { cleanText, toItem, type Item } from '#rules';
import { ignoreStatus, TrackerError, type FoundSource, type FetchedItem } from '#sources/port';
import type { LinearApi } from './linear-api.js';
import { readIssueLabels } from './linear-labels.js';
import { ONE_ISSUE, TEAM } from './linear-operations.js';
import { teamFilterOf, teamKeyOf, watchesTeam } from './linear-project.js';
import type { Assignment, Issue, IssueStamp, State, Workspace } from './linear-shapes.js';

export const CLOSED_STATE_TYPES = ['completed', 'canceled', 'duplicate'];

export const isArchivedOrTrashed = ({ archivedAt, trashed }: IssueStamp) => !!archivedAt || !!trashed;

export function stateOf({ name, type }: State): Pick<Item, 'state' | 'isClosed'> {
  return { state: cleanText(name), isClosed: CLOSED_STATE_TYPES.includes(type) };
}

export function assigneesOf({ assignee, delegate }: Assignment): string[] {
  return [...new Set([assignee, delegate].flatMap((user) => user?.id ?? []))];
}

export async function toFetchedItem(api: LinearApi, workspace: Workspace, issue: Issue): Promise<FetchedItem> {
  const labels = issue.labels.pageInfo.hasNextPage ? (await readIssueLabels(api, issue.id)).labels : issue.labels.nodes;
  return {
    key: issue.id,
    createdAt: new Date(issue.createdAt),
    updatedAt: new Date(issue.updatedAt),
    sourceName: issue.team.key,
    item: toItem({
      kind: 'issue',
      provider: 'linear',
      projectId: api.project.id,
      ref: issue.identifier,
      url: issue.url,
      number: issue.number,
      repository: api.project.filters.repository,
      title: cleanText(issue.title),
      body: cleanText(issue.description ?? ''),
      author: issue.creator?.id,
      ...stateOf(issue.state),
      labels: [...new Set(labels.map(({ name }) => cleanText(name)))],
      assignees: assigneesOf(issue),
      workspaceId: workspace.id,
      group: cleanText(issue.project?.name ?? ''),
    }),
  };
}

export async function readIssue(api: LinearApi, id: string): Promise<FetchedItem | null> {
  const found = await api.query(ONE_ISSUE, { id }).catch(ignoreStatus(404));
  if (!found) {
    await requireTeam(api);
    return null;
  }
  const { organization, issue } = found;
  return isArchivedOrTrashed(issue) || !watchesTeam(api.project, issue.team)
    ? null
    : toFetchedItem(api, organization, issue);
}

/** A team that is misspelt, or closed to us, would otherwise look like one whose issues are all gone. */
export async function requireTeam(api: LinearApi): Promise<void> {
  const filter = teamFilterOf(api.project);
  if (filter) await findTeam(api, filter);
}

export async function findTeam(api: LinearApi, filter: Linear.TeamFilter): Promise<FoundSource> {
  const [team] = (await api.query(TEAM, { filter })).teams.nodes;
  if (team) return { id: team.id, name: team.key, createdAt: new Date(team.createdAt) };
  const key = filter.key?.eq ?? teamKeyOf(api.project);
  const advice = 'Check filters.team, and that the token may see that team.';
  throw new TrackerError('permanent', `Linear shows no team with the key ${key}. ${advice}`, { status: 404 });
}
