// Fails when a variable of the settings schema is missing from a place that claims to list them all.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';

const SCHEMA = 'libs/platform/config/src/settings.ts';

const names = readFileSync(SCHEMA, 'utf8').match(/(?<=^ {2})[A-Z][A-Z_]+(?=:)/gm);
assert.ok(names, `Found no variable in ${SCHEMA}.`);

for (const [file, entryOf] of [
  ['.env.example', (name) => new RegExp(`^(# )?${name}=`, 'm')],
  ['docs/deployment.md', (name) => new RegExp(`^\\| \`${name}\``, 'm')],
]) {
  const text = readFileSync(file, 'utf8');
  for (const name of names.filter((name) => !entryOf(name).test(text))) {
    console.error(`${file} does not list ${name}.`);
    process.exitCode = 1;
  }
}
if (!process.exitCode) console.log(`All ${names.length} variables are listed.`);
