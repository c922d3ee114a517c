export const relabelling = (id, from, to) => `- id: ${id}
  name: ${id}
  trigger: { type: ticket, projectId: shop }
  match: { labels: { any: [${from}] } }
  target: { agentRef: { profile: echo } }
  outcome: { labels: { add: [${to}] } }
  execution:
    prompt: |
      First
      Second
      Third
`;

export const CONFIG = `agents:
  - { profile: echo, executor: hermes, baseUrl: "\${HERMES_URL}", apiKey: "\${HERMES_KEY}" }
projects:
  - id: shop
    provider: github
    filters: { owner: acme, repo: shop }
    apiUrl: \${API_URL}
    token: \${TOKEN}
    pollSeconds: \${POLL}
budgets: { chainDepth: 3 }
routes:
${relabelling('ping', 'a', 'b')}${relabelling('pong', 'b', 'a')}`;
