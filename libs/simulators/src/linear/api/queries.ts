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
    users: () => workspace.users.list().map(({ id }) => nodes.user(id)),
    team: ({ id }: ById) => nodes.team(found('Team', workspace.findTeam(id))),
    teams: () => workspace.teams.map((team) => nodes.team(team)),
    issueLabels: () => workspace.labels.list().map((label) => nodes.label(label)),
    issue: ({ id }: ById) => nodes.issue(found('Issue', workspace.findIssue(id))),
    issues: () => [...workspace.issues.values()].map((issue) => nodes.issue(issue)),
    comments: () => [...workspace.comments.values()].map((comment) => nodes.comment(comment)),
  };
}
