import { dirname, join, relative, resolve } from 'node:path';
import { defineConfig } from 'vitest/config';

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

const PROCESSES = ['test/{agent-clis,cli,disk,hermes,races,sandbox,storage,upgrade}/*.spec.ts'];

export default defineConfig({
  test: {
    projects: [
      tier('processes', PROCESSES),
      tier('in-process', ['test/**/*.spec.ts'], PROCESSES),
      tier('units', ['{apps,libs}/**/*.spec.ts']),
    ],
    globalSetup: 'test/support/global-setup.js',
    // One more than the cores of the smallest machine, since tests also wait on timers.
    maxWorkers: 3,
  },
});
