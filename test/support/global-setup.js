import { mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findChromium } from '../../scripts/support/chromium.js';
import { startGitea } from './gitea-server.js';

/** Suites that need a program which is not ours to depend on: what it is, the variable that names it, and its installer. */
const OPTIONAL = [
  ['a real Hermes', 'TEST_HERMES', 'install-hermes'],
  ['a real Gitea', 'TEST_GITEA', 'install-gitea'],
  ['the real coding CLIs', 'TEST_AGENT_CLIS', 'install-agent-clis'],
  ["the last release's data", 'TEST_RELEASE', 'install-release'],
  ["GitHub's OpenAPI description", 'TEST_GITHUB_OPENAPI', 'install-github-openapi'],
];

export default async function setUp() {
  if (!findChromium()) console.error("\nThe dashboard's tests are skipped: there is no chromium on PATH.");
  for (const [what, variable, installer] of OPTIONAL.filter(([, variable]) => !process.env[variable]))
    console.error(`\nThe tests on ${what} are skipped. To run them: ${variable}=$(.ci/${installer}) npm test`);
  process.env.TEST_SCRATCH = mkdtempSync(join(tmpdir(), 'parallax-test-'));
  const gitea = process.env.TEST_GITEA ? await startGitea(process.env.TEST_GITEA) : null;
  process.env.TEST_GITEA_SERVER = JSON.stringify(gitea);
  // Not synchronously: it can take many seconds, and Vitest would report its workers as slow to end.
  return () => Promise.all([gitea?.stop(), rm(process.env.TEST_SCRATCH, { recursive: true, force: true })]);
}
