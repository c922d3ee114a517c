import { SOURCES } from '#descriptions';
import { adapterFor } from '#sources/registry';
import { beadsSimulator } from './drivers/beads-simulator.js';
import { emulatedGithub } from './drivers/emulated-github.js';
import { githubSimulator } from './drivers/github-simulator.js';
import { linearSimulator } from './drivers/linear-simulator.js';
import { realGitea } from './drivers/real-gitea.js';
import { describeSource } from './source-conformance.js';

const SERVERS = [githubSimulator, emulatedGithub, realGitea, linearSimulator, beadsSimulator];

it('has a driver for every source that has items to read', () => {
  const withItems = SOURCES.filter((source) => adapterFor(source).connect).map(({ provider }) => provider);
  expect(new Set(SERVERS.map(({ provider }) => provider))).toEqual(new Set(withItems));
});

for (const server of SERVERS) describeSource(server);
