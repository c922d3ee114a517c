import { descriptionOf } from '#descriptions';
import { findTokens } from './tokens.js';

const ENVIRONMENT = { GITEA_TOKEN: 'gitea-token', GITHUB_TOKEN: 'github-token', GH_ENTERPRISE_TOKEN: 'company-token' };

async function tokensFor(provider, apiUrl, agrees) {
  const caution = { mayUseTool: async () => false, maySend: async () => agrees };
  const tokens = [];
  for await (const { token } of findTokens(descriptionOf(provider), ENVIRONMENT, apiUrl, caution)) tokens.push(token);
  return tokens;
}

it.each([
  ['gitea', 'https://git.example.com/api/v1', false, []],
  ['gitea', 'https://git.example.com/api/v1', true, ['gitea-token']],
  ['gitea', 'http://127.0.0.1:3000/api/v1', false, ['gitea-token']],
  ['github', 'https://code.example.com/api/v3', false, []],
  ['github', 'https://code.example.com/api/v3', true, ['company-token']],
  ['github', undefined, false, ['github-token']],
])('a %s server that a remote led to, at %s, with consent %s, is sent %j', async (provider, apiUrl, agrees, sent) => {
  expect(await tokensFor(provider, apiUrl, agrees)).toEqual(sent);
});
