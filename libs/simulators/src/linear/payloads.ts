import type { LinearIssue } from './issue.js';
import type { Entity, StoredComment, Workspace } from './workspace.js';

// The payloads of Linear's webhooks. A payload is built only when there is a webhook to send it to.

export function announceIssue(issue: LinearIssue, action: string, by: string, updatedFrom?: object): void {
  publish(issue.workspace, 'Issue', action, by, () => ({ url: issue.url, data: issueData(issue), updatedFrom }));
}

export function announceComment(stored: StoredComment): void {
  const { comment, issue, entity } = stored;
  const { workspace } = issue;
  publish(workspace, 'Comment', 'create', comment.author, () => {
    const user = userData(workspace, comment.author);
    const data = { ...entityData(entity), body: comment.body, issueId: issue.id, issue: issueSummary(issue) };
    return { url: commentUrl(stored), data: { ...data, userId: user?.id, user } };
  });
}

export function commentUrl({ comment, issue }: StoredComment): string {
  return `${issue.url}#comment-${comment.id.slice(0, 8)}`;
}

function publish(workspace: Workspace, type: string, action: string, by: string, fields: () => object): void {
  if (workspace.webhooks.length === 0) return;
  const user = userData(workspace, by);
  const payload = {
    actor: user ? { ...user, type: 'user' } : { id: by, service: workspace.users.get(by).name, type: 'integration' },
    createdAt: new Date(workspace.clock.milliseconds()),
    organizationId: workspace.id,
    ...fields(),
  };
  for (const webhook of workspace.webhooks) webhook.send(type, action, payload);
}

function issueData(issue: LinearIssue): object {
  const { workspace, fields, workflowState: state } = issue;
  const project = issue.project === null ? undefined : workspace.project(issue.project);
  return {
    ...entityData(issue.entity),
    ...fields,
    ...issueSummary(issue),
    previousIdentifiers: issue.previousIdentifiers,
    creatorId: userData(workspace, issue.author)?.id ?? null,
    state: { id: state.id, name: state.name, type: state.type },
    labels: fields.labelIds.map((id) => {
      const { name, color, parent } = workspace.labels.get(id);
      return { id, name, color, parentId: parent?.id };
    }),
    assignee: userData(workspace, fields.assigneeId),
    delegate: userData(workspace, fields.delegateId),
    projectId: project?.id,
    project,
  };
}

function issueSummary({ id, identifier, title, url, team }: LinearIssue): object {
  return { id, identifier, title, url, teamId: team.id, team: { id: team.id, key: team.key, name: team.name } };
}

function entityData({ id, createdAt, updatedAt }: Entity): object {
  return { id, createdAt: new Date(createdAt), updatedAt: new Date(updatedAt) };
}

function userData(workspace: Workspace, id: string | null) {
  if (id === null) return undefined;
  const { kind, name, email, displayName } = workspace.users.get(id);
  return kind === 'integration' ? undefined : { id, name, email, url: `${workspace.url}/profiles/${displayName}` };
}
