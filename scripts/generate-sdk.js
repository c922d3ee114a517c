// Writes libs/sdk/openapi.json and the client generated from it. With --check, fails if either is stale.
import { spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createClient } from '@hey-api/openapi-ts';
import { buildOpenApiDocument } from '#apps/server';

// Inside the checkout, where the generator finds our tsconfig.
const scratch = mkdtempSync('node_modules/.sdk-');
const document = join(scratch, 'openapi.json');
writeFileSync(document, `${JSON.stringify(await buildOpenApiDocument(), null, 2)}\n`);
await createClient({
  input: `./${document}`,
  output: { path: join(scratch, 'generated'), module: { extension: '.js' } },
  logs: { level: 'silent', file: false },
  plugins: [
    { name: '@hey-api/client-fetch', baseUrl: false, throwOnError: true },
    '@hey-api/typescript',
    { name: '@hey-api/sdk', responseStyle: 'data', operations: { strategy: 'single', containerName: 'Parallax' } },
  ],
});

for (const [made, kept] of [
  [document, 'libs/sdk/openapi.json'],
  [join(scratch, 'generated'), 'libs/sdk/src/generated'],
]) {
  if (!process.argv.includes('--check')) {
    rmSync(kept, { recursive: true, force: true });
    cpSync(made, kept, { recursive: true });
  } else if (spawnSync('git', ['diff', '--no-index', '--stat', kept, made], { stdio: 'inherit' }).status !== 0) {
    console.error(`${kept} is stale. Run "npm run sdk" and commit the result.`);
    process.exitCode = 1;
  }
}
rmSync(scratch, { recursive: true });
