import { callAs, GITEA_URL, GiteaRepository, nextSecond, ROLES } from '../../support/gitea.js';
import type { SourceDriver, SourceServer } from '../source-driver.js';

function driverFor(repo: GiteaRepository): SourceDriver {
  const { owner, name } = repo;
  return {
    project: repo.project(),
    accountOf: (person) => person,
    closedState: 'closed',
    open: (title, by) => repo.openIssue({ title, by }),
    refOf: (number) => `${repo.slug}#${number}`,
    edit: (number, text, by) => repo.edit(number, text, by),
    createLabel: (label) => repo.createLabel(label),
    addLabel: (number, label, by) => repo.addLabel(number, label, by),
    removeLabel: (number, label, by) => repo.removeLabel(number, label, by),
    comment: (number, body, by) => repo.comment(number, body, by),
    close: (number) => repo.edit(number, { state: 'closed' }),
    remove: (number) => repo.call('DELETE', `/issues/${number}`),
    async stored(number) {
      const { labels, assignees, state } = await repo.call('GET', `/issues/${number}`);
      return {
        labels: labels.map((label) => label.name),
        comments: (await repo.comments(number)).map(({ body }) => body),
        assignees: (assignees ?? []).map(({ login }) => login),
        isClosed: state === 'closed',
      };
    },
    async rename() {
      await repo.rename(`${name}-renamed`);
      return repo.slug;
    },
    async reuseFirstName() {
      await callAs(ROLES.maintainer, 'POST', `/orgs/${owner}/repos`, { name });
      const other = Object.assign(new GiteaRepository(), { owner, name, token: repo.token });
      await other.grant(ROLES.product, 'write');
      return driverFor(other);
    },
    withdraw: () => repo.call('DELETE', ''),
    letTimePass: nextSecond,
  };
}

export const realGitea: SourceServer = {
  name: 'a real Gitea',
  provider: 'gitea',
  pageSize: 50,
  cannot: {
    hours: "a real server's clock cannot be moved",
    manyPulls: 'sixty pull requests take a real server too long to make',
  },
  absentBecause: GITEA_URL ? undefined : 'TEST_GITEA is not set',
  start: async () => ({ newSource: async () => driverFor(await GiteaRepository.create()) }),
};
