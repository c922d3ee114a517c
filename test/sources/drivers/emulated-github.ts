import { createEmulator } from 'emulate';
import { freePort } from '../../../apps/drill/src/free-port.js';
import type { SourceDriver, SourceServer } from '../source-driver.js';

const LOGINS = ['ada', 'bob', 'eve', 'parallax'];

async function driverFor(url, firstName): Promise<SourceDriver> {
  let name = firstName;
  const pulls = new Set();
  // It serves a pull request only under this path.
  const pathOf = (number) => `/${pulls.has(number) ? 'pulls' : 'issues'}/${number}`;
  async function callAs(by, method, path, body = undefined) {
    const headers = { authorization: `Bearer token-of-${by}`, 'content-type': 'application/json' };
    const response = await fetch(url + path, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`emulate answered ${response.status} to ${method} ${path}: ${text}`);
    return text && JSON.parse(text);
  }
  const call = (method, path, body = undefined, by = 'ada') => callAs(by, method, `/repos/acme/${name}${path}`, body);

  await callAs('ada', 'POST', '/orgs/acme/repos', { name, auto_init: true });
  for (const login of ['bob', 'parallax']) await call('PUT', `/collaborators/${login}`, { permission: 'push' });
  const filters = { owner: 'acme', repo: name };
  return {
    project: { id: name, provider: 'github', apiUrl: url, filters, token: 'token-of-parallax' },
    accountOf: (person) => person,
    closedState: 'closed',
    open: async (title, by) => (await call('POST', '/issues', { title }, by)).number,
    async openPull(title) {
      const { object } = await call('GET', '/git/ref/heads/main');
      await call('POST', '/git/refs', { ref: `refs/heads/${title}`, sha: object.sha });
      const { number } = await call('POST', '/pulls', { title, head: title, base: 'main' });
      pulls.add(number);
      return number;
    },
    refOf: (number) => `acme/${name}#${number}`,
    edit: (number, text, by) => call('PATCH', pathOf(number), text, by),
    createLabel: (label) => call('POST', '/labels', { name: label, color: '336699' }),
    addLabel: (number, label, by) => call('POST', `/issues/${number}/labels`, { labels: [label] }, by),
    removeLabel: (number, label, by) => call('DELETE', `/issues/${number}/labels/${label}`, undefined, by),
    comment: (number, body, by) => call('POST', `/issues/${number}/comments`, { body }, by),
    close: (number) => call('PATCH', pathOf(number), { state: 'closed' }),
    async stored(number) {
      const { labels, assignees, state } = await call('GET', `/issues/${number}`);
      return {
        labels: labels.map((label) => label.name),
        comments: (await call('GET', `/issues/${number}/comments`)).map(({ body }) => body),
        assignees: assignees.map(({ login }) => login),
        isClosed: state === 'closed',
      };
    },
    async rename() {
      ({ name } = await call('PATCH', '', { name: `${name}-renamed` }));
      return `acme/${name}`;
    },
    withdraw: () => call('DELETE', ''),
    // Its times have milliseconds, so there is no second to wait for.
    letTimePass: async () => undefined,
  };
}

export const emulatedGithub: SourceServer = {
  name: "emulate's GitHub",
  provider: 'github',
  pageSize: 100,
  cannot: {
    deletion: 'emulate cannot delete an issue',
    hours: "emulate's clock cannot be moved",
    formerName: "emulate neither redirects a former name nor serves issues under a repository's id",
    titleHistory: 'emulate records no change of title',
    bodyVersions: 'emulate has no GraphQL API',
  },
  async start() {
    const port = await freePort();
    const seed = {
      tokens: Object.fromEntries(LOGINS.map((login) => [`token-of-${login}`, { login, scopes: ['repo'] }])),
      github: {
        users: LOGINS.map((login) => ({ login })),
        orgs: [{ login: 'acme', members: [{ login: 'ada', role: 'admin' }] }],
      },
    };
    const github = await createEmulator({ service: 'github', port, baseUrl: `http://127.0.0.1:${port}`, seed });
    let count = 0;
    return { newSource: () => driverFor(github.url, `shop-${++count}`), stop: () => github.close() };
  },
};
