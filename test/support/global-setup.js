import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export default function setUp() {
  process.env.TEST_SCRATCH = mkdtempSync(join(tmpdir(), 'parallax-test-'));
}
