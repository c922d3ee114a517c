const PROJECT_ID = 'shop';

/** One project, and for each agent a route that fires when an issue is labelled with its name. */
export const serverConfig = ({ github, repo, webhookSecret, agents }) => ({
  projects: [
    {
      id: PROJECT_ID,
      provider: 'github',
      filters: { owner: repo.owner, repo: repo.name },
      apiUrl: github.url,
      token: github.maintainer.token,
      webhookSecret,
    },
  ],
  routes: agents.map((profile) => ({
    id: profile,
    name: profile,
    trigger: { type: 'ticket', projectId: PROJECT_ID },
    match: { labelsAdded: { any: [profile] } },
    target: { agentRef: { profile } },
    execution: { prompt: 'Work on {{ticket.ref}}' },
    outcome: { postComment: { target: 'ticket' } },
  })),
});

export const runnerConfig = ({ hermes, agentKey, agents }) => ({
  agents: agents.map((profile) => ({
    profile,
    executor: 'hermes',
    baseUrl: hermes.baseUrl(profile),
    apiKey: agentKey,
  })),
});
