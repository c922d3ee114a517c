export const PROJECT_ID = 'shop';

/** Fires when an issue gets the label, which is also its id. */
export const routeFor = (label, profile) => ({
  id: label,
  name: label,
  trigger: { type: 'ticket', projectId: PROJECT_ID },
  match: { labelsAdded: { any: [label] } },
  target: { agentRef: { profile } },
  execution: { prompt: 'Work on {{ticket.ref}}' },
  outcome: { postComment: { target: 'ticket' } },
});

const projectOn = (github, repo) => ({
  provider: 'github',
  filters: { owner: repo.owner, repo: repo.name },
  apiUrl: github.url,
  token: github.maintainer.token,
});

/** One project, and for each agent a route that fires when an issue is labelled with its name. Other projects are polled only when asked. */
export const serverConfig = ({ github, repo, otherRepos = [], webhookSecret, agents }) => ({
  projects: [
    { id: PROJECT_ID, ...projectOn(github, repo), webhookSecret },
    ...otherRepos.map((other) => ({ id: other.name, ...projectOn(github, other), pollSeconds: 3600 })),
  ],
  routes: agents.map((profile) => routeFor(profile, profile)),
});

export const runnerConfig = ({ hermes, agentKey, agents, spareAgent }) => ({
  agents: [...agents, spareAgent].map((profile) => ({
    profile,
    executor: 'hermes',
    baseUrl: hermes.baseUrl(profile),
    apiKey: agentKey,
  })),
});
