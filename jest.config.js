import { readdirSync } from 'node:fs';

export default {
  roots: ['<rootDir>/apps', '<rootDir>/libs', '<rootDir>/test'],
  globalSetup: '<rootDir>/test/support/global-setup.js',
  globalTeardown: '<rootDir>/test/support/global-teardown.js',
  testSequencer: '<rootDir>/test/support/longest-first.js',
  testMatch: ['**/*.spec.ts'],
  extensionsToTreatAsEsm: ['.ts'],
  moduleNameMapper: {
    '^#apps/([a-z-]+)$': '<rootDir>/apps/$1/src/index.ts',
    '^#migrations$': '<rootDir>/migrations/index.ts',
    // Packages have `#` imports of their own, so ours are named.
    [`^#((?:${readdirSync(new URL('libs', import.meta.url)).join('|')})(?:/[a-z-]+)?)$`]:
      '<rootDir>/libs/$1/src/index.ts',
    '^(\\.{1,2}/.*)\\.js$': '$1',
  },
  transform: {
    '^.+\\.ts$': [
      '@swc/jest',
      {
        jsc: {
          target: 'es2023',
          parser: { syntax: 'typescript', decorators: true },
          transform: { legacyDecorator: true, decoratorMetadata: true, useDefineForClassFields: false },
        },
      },
    ],
  },
  // A ceiling for a hung test on a slow machine. Tests wait on conditions, so none should come near it.
  testTimeout: 240_000,
  // One more than the cores of the smallest machine, since suites also wait on timers.
  maxWorkers: 3,
  // A worker keeps what each suite has loaded, and a large process is slow to fork, as the suites that run git do all the time.
  workerIdleMemoryLimit: '400MB',
};
