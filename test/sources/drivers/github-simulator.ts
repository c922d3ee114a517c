import { GithubSimulator } from '#simulators';
import type { SourceDriver, SourceServer } from '../source-driver.js';

function driverFor(github: GithubSimulator, token, name): SourceDriver {
  const repo = github.addRepo('acme', name);
  return {
    project: { id: name, provider: 'github', apiUrl: github.url, filters: { owner: 'acme', repo: name }, token },
    accountOf: (person) => person,
    closedState: 'closed',
    open: async (title, by = 'ada') => repo.openIssue({ title, by }),
    openPull: async (title) => repo.openPull({ title, by: 'ada' }),
    refOf: ({ number }) => `${repo.fullName}#${number}`,
    edit: async (item, text, by = 'ada') => item.edit(text, by),
    createLabel: async (label) => repo.createLabel(label),
    addLabel: async (item, label, by = 'ada') => item.addLabel(label, by),
    removeLabel: async (item, label, by = 'ada') => item.removeLabel(label, by),
    comment: async (item, body, by = 'ada') => item.comment(body, by),
    close: async (item) => item.close('ada'),
    remove: async (item) => item.delete('ada'),
    stored: async ({ labels, comments, assignees, state }) => ({
      labels,
      comments: comments.map(({ body }) => body),
      assignees,
      isClosed: state === 'closed',
    }),
    async rename() {
      repo.rename('acme', `${name}-renamed`);
      return repo.fullName;
    },
    reuseFirstName: async () => driverFor(github, token, name),
    withdraw: async () => repo.delete(),
    letTimePass: async (seconds) => github.advanceClock(seconds),
  };
}

export const githubSimulator: SourceServer = {
  name: 'the simulator of GitHub',
  provider: 'github',
  pageSize: 100,
  async start() {
    const github = await GithubSimulator.start();
    const { token } = github.addUser('parallax');
    for (const [login, role] of Object.entries({ ada: 'admin', bob: 'write', eve: 'read' }))
      github.addUser(login, { role });
    let count = 0;
    return { newSource: async () => driverFor(github, token, `shop-${++count}`), stop: () => github.close() };
  },
};
