import { readdirSync } from 'node:fs';
import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import reactHooks from 'eslint-plugin-react-hooks';
import globals from 'globals';
import tseslint from 'typescript-eslint';

/** Read from the disk, so that a new source needs no edit here. */
const SOURCES = readdirSync(`${import.meta.dirname}/libs/sources`).filter(
  (name) => !['registry', 'port'].includes(name),
);

/** Imports run one way: a folder may import only those after it, in its own group or in a later one. */
const GROUPS = {
  apps: ['cli', 'demo', 'drill', 'server', 'runner'],
  'libs/features': [
    'agent-tools',
    'discussions',
    'workflows',
    'board',
    'beads',
    'channels',
    'pull-requests',
    'questions',
    'verification',
    'notifications',
  ],
  'libs/admin': ['operations', 'archive', 'insight', 'apply', 'catalog'],
  'libs/pipeline': ['collectors', 'routing', 'agent-lock', 'outcomes'],
  'libs/domain': ['runs', 'fleet', 'projects', 'server-config'],
  'libs/sources': ['registry', ...SOURCES, 'port'],
  'libs/runner': ['core', 'lanes', 'executors', 'processes'],
  'libs/platform': ['access', 'events', 'queue', 'database', 'http', 'config'],
  libs: ['rules', 'sdk', 'simulators', 'wording'],
};
const LAYERS = Object.entries(GROUPS).flatMap(([group, names]) => names.map((name) => `${group}/${name}`));

/** These load in every runner and client, which must not pay for the server's framework. */
const WITHOUT_NEST =
  /^(apps\/(cli|runner)|libs\/(sources|runner|rules|sdk|wording|domain\/server-config|platform\/config))\b/;

const aliasOf = (folder) => `#${folder.replace(/^libs\//, '')}`;

const importDirection = LAYERS.map((folder, index) => ({
  files: [`${folder}/**/*.{ts,tsx}`],
  // A test may drive its subject through whatever calls it.
  ignores: ['**/*.spec.ts'],
  rules: {
    'no-restricted-imports': [
      'error',
      {
        paths: LAYERS.slice(0, index + 1).map((above) => ({
          name: aliasOf(above),
          message: `${folder} may import only what follows it in GROUPS. Call upward through a port.`,
        })),
        patterns: [
          { regex: '^\\.\\./.*/src/', message: 'Reach another folder through its # alias.' },
          ...(WITHOUT_NEST.test(folder) ? [{ group: ['@nestjs/*'], message: `${folder} loads without Nest.` }] : []),
        ],
      },
    ],
  },
}));

/** `#descriptions` lies below every lib, which holds only as long as a description loads nothing else. */
const descriptionsLoadNothing = {
  files: ['libs/sources/*/src/description{,s}.ts'],
  rules: {
    'no-restricted-imports': [
      'error',
      {
        patterns: [
          {
            regex: '^(?!#descriptions/)',
            allowTypeImports: true,
            message: 'A description imports only types and #descriptions/port.',
          },
        ],
      },
    ],
  },
};

const dashboard = {
  files: ['apps/dashboard/src/**/*.{ts,tsx}'],
  languageOptions: { globals: globals.browser },
  plugins: { 'react-hooks': reactHooks },
  rules: {
    'react-hooks/rules-of-hooks': 'error',
    'react-hooks/exhaustive-deps': 'error',
    'no-restricted-imports': [
      'error',
      {
        paths: [
          {
            name: '@mantine/core',
            importNames: ['AppShell', 'Grid', 'SimpleGrid'],
            message: 'It writes a <style> element, which the content security policy refuses. Use Columns, or CSS.',
          },
          {
            name: '@mantine/core',
            importNames: ['MultiSelect', 'NumberInput', 'TagsInput'],
            message: 'It drops or misreads typed text. Use a field of forms/fields.tsx, or Picker.',
          },
        ],
        patterns: [
          {
            regex: '^(#(?!(sdk|wording)$)|node:|@nestjs/|\\.\\./.*/src/)',
            message: 'The dashboard imports only #sdk and #wording.',
          },
        ],
      },
    ],
  },
};

const subscribersInOneFile = {
  files: ['{apps,libs}/**/*.ts'],
  ignores: ['apps/server/src/hooks.ts', '**/*.spec.ts'],
  rules: {
    'no-restricted-properties': [
      'error',
      { property: 'setSubscribers', message: "List a hook's subscribers in apps/server/src/hooks.ts." },
    ],
  },
};

// The rules that need types are in .oxlintrc.json, where they take a tenth of the time.
export default defineConfig(
  { ignores: ['dist', 'libs/sdk/src/generated'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: { '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true, argsIgnorePattern: '^_' }] },
  },
  { files: ['**/*.spec.ts', 'test/**'], languageOptions: { globals: globals.vitest } },
  { files: ['**/*.cjs'], rules: { '@typescript-eslint/no-require-imports': 'off' } },
  importDirection,
  descriptionsLoadNothing,
  subscribersInOneFile,
  dashboard,
);
