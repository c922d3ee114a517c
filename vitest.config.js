import { statSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { dirname, join, relative, resolve } from 'node:path';
import { defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';

/** Specs import the built code, which Node loads once for each worker, and which the product's own threads need. */
const builtCode = {
  name: 'built-code',
  enforce: 'pre',
  resolveId(source, importer) {
    if (!source.startsWith('.') || !importer) return null;
    const path = relative(import.meta.dirname, resolve(dirname(importer), source));
    return /^(libs|apps\/(?!dashboard)|migrations)/.test(path) ? join(import.meta.dirname, 'dist', path) : null;
  },
};

/** Each tier has workers of its own, since one that has held a server is slow to fork, as the tests of git do all the time. */
const tier = (name, include, exclude = []) => ({
  plugins: [builtCode],
  oxc: { decorator: { legacy: true, emitDecoratorMetadata: true } },
  test: {
    name,
    include,
    exclude,
    globals: true,
    server: { deps: { external: [/\/dist\//] } },
    // Loading and warming up the code costs more than most files' tests do, so a worker keeps it for the next file.
    isolate: false,
    // A ceiling for a hung test on a slow machine. Tests wait on conditions, so none should come near it.
    testTimeout: 240_000,
    hookTimeout: 240_000,
  },
});

const PROCESSES = [
  'test/{agent-clis,disk,hermes,races,sandbox,upgrade}/*.spec.ts',
  'test/cli/{demo,secrets}.spec.ts',
  'test/gitea/drill.spec.ts',
  'test/storage/{config-accidents,start-up}.spec.ts',
];

const TIERS = [
  tier('processes', PROCESSES),
  tier('in-process', ['test/**/*.spec.ts'], PROCESSES),
  tier('units', ['{apps,libs}/**/*.spec.ts']),
];

/** These take far longer than their size suggests, mostly in waiting. */
const LONG = /\/(drill|power-cut|demo|main-job|night|first-pull-request|real-clis|release|dashboard)\.spec\.ts$/;

/**
 * Keeps each tier's files together, because Vitest ends a worker when the next file is of another tier. Within a tier the
 * longest files start first. The order does not depend on earlier runs, so a fresh clone has it too.
 */
class LongestFirst extends BaseSequencer {
  sort(files) {
    const tierOf = ({ project }) => TIERS.findIndex(({ test }) => test.name === project.name);
    const lengthOf = ({ moduleId }) => (LONG.test(moduleId) ? Number.MAX_SAFE_INTEGER : statSync(moduleId).size);
    return files.toSorted((a, b) => tierOf(a) - tierOf(b) || lengthOf(b) - lengthOf(a));
  }
}

export default defineConfig({
  test: {
    projects: TIERS,
    sequence: { sequencer: LongestFirst },
    globalSetup: 'test/support/global-setup.js',
    // One more than the cores, since tests also wait on timers. The cap bounds memory, as each worker holds a server.
    maxWorkers: Math.min(availableParallelism() + 1, 6),
  },
});
