import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import reactHooks from 'eslint-plugin-react-hooks';
import globals from 'globals';
import tseslint from 'typescript-eslint';

/** Imports run one way: a folder may import only those after it. */
const LAYERS = [
  ['apps/cli', 'apps/demo', 'apps/drill', 'apps/server', 'apps/runner'],
  ['libs/agent-tools'],
  [
    'libs/operations',
    'libs/workflows',
    'libs/board',
    'libs/beads',
    'libs/channels',
    'libs/verification',
    'libs/notifications',
  ],
  ['libs/archive'],
  ['libs/collectors', 'libs/routing', 'libs/agent-lock', 'libs/outcomes'],
  ['libs/runs', 'libs/fleet', 'libs/projects'],
  ['libs/server-config', 'libs/runner', 'libs/lanes', 'libs/trackers', 'libs/executors'],
  ['libs/processes'],
  ['libs/access', 'libs/events', 'libs/queue', 'libs/database', 'libs/http', 'libs/config'],
  ['libs/rules', 'libs/sdk', 'libs/simulators', 'libs/wording'],
].flat();

/** These load in every runner and client, which must not pay for the server's framework. */
const WITHOUT_NEST = [
  'apps/cli',
  'apps/runner',
  'libs/runner',
  'libs/lanes',
  'libs/executors',
  'libs/processes',
  'libs/server-config',
  'libs/trackers',
  'libs/config',
  'libs/rules',
  'libs/sdk',
  'libs/wording',
];

const aliasOf = (folder) => `#${folder.replace(/^libs\//, '')}`;

const importDirection = LAYERS.map((folder, index) => ({
  files: [`${folder}/**/*.{ts,tsx}`],
  rules: {
    'no-restricted-imports': [
      'error',
      {
        paths: LAYERS.slice(0, index + 1).map((above) => ({
          name: aliasOf(above),
          message: `${folder} may import only what follows it in LAYERS. Call upward through a port.`,
        })),
        patterns: [
          { regex: '^\\.\\./.*/src/', message: 'Reach another folder through its # alias.' },
          ...(WITHOUT_NEST.includes(folder)
            ? [{ group: ['@nestjs/*'], message: `${folder} loads without Nest.` }]
            : []),
        ],
      },
    ],
  },
}));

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

// The rules that need types are in .oxlintrc.json, where they take a tenth of the time.
export default defineConfig(
  { ignores: ['dist', 'libs/sdk/src/generated'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: { '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true, argsIgnorePattern: '^_' }] },
  },
  { files: ['**/*.spec.ts', 'test/**'], languageOptions: { globals: globals.jest } },
  { files: ['**/*.cjs'], rules: { '@typescript-eslint/no-require-imports': 'off' } },
  importDirection,
  dashboard,
);
