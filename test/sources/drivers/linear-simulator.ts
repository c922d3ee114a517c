import { LinearSimulator } from '#simulators';
import type { SourceDriver, SourceServer } from '../source-driver.js';

function driverFor(linear: LinearSimulator, people, key): SourceDriver {
  const team = linear.addTeam(key);
  const { token } = linear.addUser(`Parallax ${team.id}`);
  const accountOf = (person = 'ada') => people[person].id;
  return {
    project: { id: key.toLowerCase(), provider: 'linear', apiUrl: linear.url, filters: { team: key }, token },
    accountOf,
    closedState: 'Done',
    open: async (title, by) => team.openIssue({ title, by: accountOf(by) }),
    refOf: (issue) => issue.identifier,
    edit: async (issue, text, by) => issue.edit(text, accountOf(by)),
    createLabel: async (label) => linear.createLabel(label, { team }),
    addLabel: async (issue, label, by) => issue.addLabel(label, accountOf(by)),
    removeLabel: async (issue, label, by) => issue.removeLabel(label, accountOf(by)),
    comment: async (issue, body, by) => issue.comment(body, accountOf(by)),
    close: async (issue) => issue.setState('Done'),
    remove: async (issue) => issue.purge(),
    stored: async ({ labels, comments, assignee, state }) => ({
      labels,
      comments: comments.map(({ body }) => body),
      assignees: assignee ? [assignee] : [],
      isClosed: state === 'Done',
    }),
    async rename() {
      team.changeKey(`${key}NEW`);
      return team.key;
    },
    reuseFirstName: async () => driverFor(linear, people, key),
    withdraw: async () => linear.revokeToken(token),
    letTimePass: async (seconds) => linear.advanceClock(seconds),
  };
}

export const linearSimulator: SourceServer = {
  name: 'the simulator of Linear',
  provider: 'linear',
  pageSize: 100,
  async start() {
    const linear = await LinearSimulator.start();
    const people = { ada: linear.addUser('Ada'), bob: linear.addUser('Bob') };
    let count = 0;
    return { newSource: async () => driverFor(linear, people, `ENG${++count}`), stop: () => linear.close() };
  },
};
