import { found } from '../linear-error.js';
import type { Nodes } from './nodes.js';

interface ById {
  id: string;
}

export function queries(nodes: Nodes): object {
  const { workspace } = nodes;
  return {
    viewer: () => nodes.user(nodes.viewerId),
    organization: () => nodes.organization(),
    user: ({ id }: ById) => found('User', nodes.user(id === 'me' ? nodes.viewerId : id) ?? undefined),
    users: () => workspace.users.list().map(({ id }) => nodes.user(id)),
    team: ({ id }: ById) => nodes.team(found('Team', workspace.findTeam(id))),
    teams: () => workspace.teams.map((team) => nodes.team(team)),
    workflowState: ({ id }: ById) => nodes.state(workspace.state(id)),
    workflowStates: () => workspace.states.map((state) => nodes.state(state)),
    issueLabel: ({ id }: ById) => nodes.label(workspace.labels.get(id)),
    issueLabels: () => workspace.labels.list().map((label) => nodes.label(label)),
    issue: ({ id }: ById) => nodes.issue(found('Issue', workspace.findIssue(id))),
    issues: () => [...workspace.issues.values()].map((issue) => nodes.issue(issue)),
    comment: ({ id }: ById) => nodes.comment(found('Comment', workspace.comments.get(id))),
    comments: () => [...workspace.comments.values()].map((comment) => nodes.comment(comment)),
  };
}
