import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findChromium } from '../../scripts/support/chromium.js';

export default function setUp() {
  if (!findChromium()) console.error("\nThe dashboard's tests are skipped: there is no chromium on PATH.");
  if (!process.env.TEST_HERMES)
    console.error('\nThe tests on a real Hermes are skipped. To run them: TEST_HERMES=$(.ci/install-hermes) npm test');
  if (!process.env.TEST_AGENT_CLIS)
    console.error(
      '\nThe tests on the real coding CLIs are skipped. To run them: TEST_AGENT_CLIS=$(.ci/install-agent-clis) npm test',
    );
  process.env.TEST_SCRATCH = mkdtempSync(join(tmpdir(), 'parallax-test-'));
}
