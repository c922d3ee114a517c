// Fails when a query or mutation of the built Linear adapter is not valid in Linear's own schema.
// That schema is not ours to ship, so the check is skipped where it is absent.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { buildSchema, extendSchema, NoDeprecatedCustomRule, parse, specifiedRules, validate } from 'graphql';

const SKIPPED = 77;

const schemaFile =
  process.env.LINEAR_SCHEMA || fileURLToPath(new URL('../../shared/contracts/linear-schema.graphql', import.meta.url));

if (!existsSync(schemaFile)) {
  console.log(`Skipped: there is no ${schemaFile}. LINEAR_SCHEMA can name a copy of Linear's schema.`);
  process.exit(SKIPPED);
}

// The schema of July 2026 lacks this field. The type check holds our use of it to the types of `@linear/sdk`.
const GROUP_TYPE =
  'enum LabelGroupType { multiSelect singleSelect } extend type IssueLabel { groupType: LabelGroupType }';

const given = buildSchema(readFileSync(schemaFile, 'utf8'));
const schema = given.getType('LabelGroupType') ? given : extendSchema(given, parse(GROUP_TYPE));
const operations = Object.entries(await import('../dist/libs/sources/linear/src/linear-operations.js'));
assert.ok(operations.length, 'Found no operation in the built adapter.');

for (const [name, { text }] of operations) {
  for (const { message } of validate(schema, parse(text), [...specifiedRules, NoDeprecatedCustomRule])) {
    console.error(`${name}: ${message}`);
    process.exitCode = 1;
  }
}
if (!process.exitCode) console.log(`All ${operations.length} queries and mutations are valid.`);
