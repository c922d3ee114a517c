import { cleanText, type Edit } from '#rules';
import type { HistoryEntry } from '#sources/port';
import { ifAvailable, type GithubApi } from './github-api.js';
import type { Schemas } from './github-items.js';

type IssueEvent = Schemas['issue-event'];

const LIST_EVENTS: Record<string, ['labels' | 'assignees' | 'reviewers', boolean]> = {
  labeled: ['labels', true],
  unlabeled: ['labels', false],
  assigned: ['assignees', true],
  unassigned: ['assignees', false],
  review_requested: ['reviewers', true],
  review_request_removed: ['reviewers', false],
};

const VALUE_EVENTS: Record<string, 'title' | 'state' | 'isDraft' | 'baseBranch'> = {
  renamed: 'title',
  closed: 'state',
  reopened: 'state',
  merged: 'state',
  ready_for_review: 'isDraft',
  convert_to_draft: 'isDraft',
  base_ref_changed: 'baseBranch',
};

function editOf({ event, label, assignee, requested_reviewer, requested_team }: IssueEvent): Edit | undefined {
  const [list, field] = [LIST_EVENTS[event], VALUE_EVENTS[event]];
  const name = label?.name ?? assignee?.login ?? requested_reviewer?.login ?? requested_team?.slug;
  return list && name ? { field: list[0], added: list[1], name: cleanText(name) } : field && { field };
}

/** Submitting a review clears its request and leaves no entry here. Nor do pushes or edits of the body. */
export async function readHistory(api: GithubApi, number: number): Promise<HistoryEntry[]> {
  const events = await api.all<IssueEvent>(`${api.repo}/issues/${number}/events?per_page=100`).catch(ifAvailable);
  return (events ?? [])
    .sort((a, b) => Number(a.id) - Number(b.id))
    .flatMap((event) => {
      const edit = editOf(event);
      // On an assignment, `actor` has been known to be the assignee.
      const actor = (event.assigner ?? event.review_requester ?? event.actor)?.login ?? null;
      const previous = event.rename && cleanText(event.rename.from);
      return edit ? [{ id: String(event.id), edit, actor, at: new Date(event.created_at), previous }] : [];
    });
}
