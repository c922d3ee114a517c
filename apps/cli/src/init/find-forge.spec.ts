import { once } from 'node:events';
import { createServer } from 'node:http';
import { descriptionOf } from '#descriptions';
import { findForge } from './find-forge.js';
import { tokenVariablesAt } from './tokens.js';

const found = async (remote, projects = []) => {
  const forge = await findForge(remote, {}, projects);
  return forge && [forge.source.provider, forge.apiUrl];
};

it('knows the public service and the servers of the config without asking', async () => {
  const apiUrl = 'https://git.example.com:3000/code/api/v1';
  const projects = [{ provider: 'gitea', apiUrl }];
  expect(await found('ssh://github.com/acme/shop')).toEqual(['github', undefined]);
  expect(await found('ssh://ssh.github.com:443/acme/shop')).toEqual(['github', undefined]);
  expect(await found('ssh://git.example.com:2222/acme/shop', projects)).toEqual(['gitea', apiUrl]);
  expect(await found('https://git.example.com:3000/code/acme/shop', projects)).toEqual(['gitea', apiUrl]);
});

it("asks any other server which source's it is, and sends it no credential", async () => {
  const ANSWERS = {
    '/enterprise/api/v3/meta': [401, { 'x-github-enterprise-version': '3.17.0' }, {}],
    '/closed/api/v1/version': [403, {}, { message: 'Only signed in user is allowed to call APIs.' }],
    '/moved/api/v1/version': [302, { location: '/closed/api/v1/version' }, {}],
  };
  const authorizations = [];
  const server = createServer(({ url, headers }, response) => {
    authorizations.push(headers.authorization);
    const [status, more, body] = ANSWERS[url] ?? [404, {}, { message: 'Not found' }];
    response.writeHead(status, { 'content-type': 'application/json', ...more }).end(JSON.stringify(body));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const site = `http://127.0.0.1:${server.address().port}`;

  expect(await found(`${site}/enterprise/acme/shop`)).toEqual(['github', `${site}/enterprise/api/v3`]);
  expect(await found(`${site}/closed/acme/shop`)).toEqual(['gitea', `${site}/closed/api/v1`]);
  expect(await found(`${site}/moved/acme/shop`)).toBeUndefined();
  expect(await found(`${site}/acme/shop`)).toBeUndefined();
  expect(new Set(authorizations)).toEqual(new Set([undefined]));
});

it("keeps the public service's token from a server that was only found", () => {
  const variablesAt = (apiUrl, isOnlyFound) => tokenVariablesAt(descriptionOf('github'), apiUrl, isOnlyFound);
  expect(variablesAt('https://git.example.com/api/v3', true)).toEqual([
    'GH_ENTERPRISE_TOKEN',
    'GITHUB_ENTERPRISE_TOKEN',
  ]);
  expect(variablesAt('https://git.example.com/api/v3', false)).toContain('GITHUB_TOKEN');
  expect(variablesAt(undefined, true)).toEqual(['GITHUB_TOKEN', 'GH_TOKEN']);
});
