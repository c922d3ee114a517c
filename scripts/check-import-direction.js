// A clean lint says nothing of a rule that matches no file, so this hands the rule imports that it must refuse.
import { existsSync, readdirSync } from 'node:fs';
import { ESLint } from 'eslint';

const RULE = 'no-restricted-imports';

const foldersIn = (parent) =>
  existsSync(`${parent}/src`) ? [parent] : readdirSync(parent).flatMap((name) => foldersIn(`${parent}/${name}`));
const folders = ['apps', 'libs'].flatMap(foldersIn);

const CASES = [
  { from: 'libs/sources/port', file: 'description', imports: 'zod', refused: true },
  { from: 'libs/sources/board', file: 'description', imports: '#descriptions/port', refused: false },
  // Nothing may import the top layer. This finds a folder that was never given a place in the order.
  ...folders.map((from) => ({ from, imports: '#apps/cli', refused: true })),
  { from: 'libs/domain/runs', imports: '#pipeline/routing', refused: true },
  { from: 'libs/pipeline/outcomes', imports: '#pipeline/agent-lock', refused: true },
  { from: 'libs/domain/runs', imports: '../../../pipeline/routing/src/router.js', refused: true },
  { from: 'libs/rules', imports: '@nestjs/common', refused: true },
  { from: 'apps/dashboard', imports: '#rules', refused: true },
  { from: 'apps/dashboard', imports: '#sdk', refused: false },
  { from: 'libs/pipeline/routing', imports: '#domain/runs', refused: false },
  { from: 'libs/pipeline/agent-lock', imports: '#pipeline/outcomes', refused: false },
];

const eslint = new ESLint({
  ruleFilter: ({ ruleId }) => ruleId === RULE,
  // The files exist only here, so TypeScript knows nothing of them.
  overrideConfig: { languageOptions: { parserOptions: { projectService: false } } },
});

for (const { from, file = 'example', imports, refused } of CASES) {
  const [{ messages }] = await eslint.lintText(`import '${imports}';\n`, { filePath: `${from}/src/${file}.ts` });
  if (messages.some(({ ruleId }) => ruleId === RULE) === refused) continue;
  console.error(`${from} importing ${imports} should be ${refused ? 'refused' : 'allowed'}. See eslint.config.js.`);
  process.exitCode = 1;
}
if (!process.exitCode) console.log(`All ${CASES.length} imports were judged as they should be.`);
