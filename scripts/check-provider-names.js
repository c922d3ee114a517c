// Fails when product code names a provider outside the sources' folders and the registry. Comments and tests may.
import { readdirSync, readFileSync } from 'node:fs';
import ts from 'typescript';
import { SOURCES } from '#descriptions';

/** These imitate a provider, put on a show with one, or are generated from the sources. Migrations are not read either. */
const NOT_CHECKED =
  /^(libs\/(sources\/registry|simulators|sdk\/src\/generated)|apps\/(demo|drill))\/|^apps\/cli\/src\/serve\/(demo|drill)\.ts$|\.spec\.ts$/;

/** Each is also a feature of Parallax, with verbs and screens under that word. Only a comparison with a provider is refused. */
const ALSO_FEATURES = ['board', 'beads', 'webhook'];

const OTHER_MEANINGS = [
  // The complexity of matching a pattern.
  'linear time',
  // The first line of every Git LFS pointer, on any host.
  String.raw`git-lfs\.github\.com`,
];

/** Splits `githubLogin` and `GITHUB_TOKEN` into words, so that a short name is not found inside a longer word. */
const wordsOf = (text) => text.replace(/([a-z\d])([A-Z])/g, '$1 $2').replaceAll('_', ' ');

const PATTERNS = SOURCES.map(({ provider, name, tool }) => {
  if (ALSO_FEATURES.includes(provider))
    return { provider, isFeature: true, pattern: new RegExp(`['"]${provider}['"]`) };
  const words = [provider, wordsOf(name), ...(tool ? [tool.program] : [])];
  return { provider, pattern: new RegExp(`\\b(${words.join('|')})\\b`, 'i') };
});

/** A source may use any word, as in "linear history", but must not be built on another source. */
const SOURCE_FOLDER = /^libs\/sources\/(?!port\/)/;

const isComparedWithProvider = ({ parent }) => ts.isBinaryExpression(parent) && /provider/i.test(parent.getText());

/** Each place where the file's code names a provider, as `line: provider`. */
function namesIn(path, text) {
  const patterns = PATTERNS.filter(
    ({ provider, pattern }) => !path.startsWith(`libs/sources/${provider}/`) && pattern.test(wordsOf(text)),
  );
  if (NOT_CHECKED.test(path) || !patterns.length) return [];
  const file = ts.createSourceFile(path, text, ts.ScriptTarget.Latest, true);
  const found = [];
  const visit = (node) => {
    if (!ts.isToken(node)) return void ts.forEachChild(node, visit);
    if (SOURCE_FOLDER.test(path) && !node.getText().startsWith("'#")) return;
    const words = wordsOf(OTHER_MEANINGS.reduce((rest, phrase) => rest.replaceAll(phrase, ''), node.getText()));
    const line = file.getLineAndCharacterOfPosition(node.getStart()).line + 1;
    for (const { provider, pattern, isFeature } of patterns)
      if (pattern.test(words) && (!isFeature || isComparedWithProvider(node))) found.push(`${line}: ${provider}`);
  };
  visit(file);
  return found;
}

// A clean result says nothing of a check that cannot fail, so it is first given code that it must refuse.
const CASES = [
  ['libs/domain/runs/src/a.ts', "if (project.provider === 'github') run();", true],
  ['libs/domain/runs/src/a.ts', 'const { linearUserId } = agent;', true],
  ['libs/domain/runs/src/a.ts', 'const token = process.env.GITHUB_TOKEN;', true],
  ['libs/domain/runs/src/a.ts', "sql`SELECT FROM items WHERE ${a} AND provider = 'linear'`;", true],
  ['libs/domain/runs/src/a.ts', "import { a } from '#sources/github';", true],
  ['libs/domain/runs/src/a.ts', "if (project.provider !== 'beads') run();", true],
  ['libs/rules/src/a.ts', "const prompt = 'Run gh pr diff.';", true],
  ['apps/dashboard/src/a.tsx', 'const a = <p>Open it on GitHub</p>;', true],
  ['libs/sources/port/src/a.ts', "const name = 'GitHub';", true],
  ['libs/sources/linear/src/a.ts', "import { a } from '#sources/github';", true],
  ['libs/sources/github/src/a.ts', "const name = 'GitHub';", false],
  ['libs/domain/runs/src/a.ts', "/** As on GitHub. */\nconst high = type === 'webhook';", false],
];
const misjudged = CASES.filter(([path, code, isRefused]) => namesIn(path, code).length > 0 !== isRefused);
for (const [path, code] of misjudged) console.error(`The check misjudges this in ${path}: ${code}`);

const paths = ['apps', 'libs']
  .flatMap((top) => readdirSync(top, { recursive: true }).map((path) => `${top}/${path}`))
  .filter((path) => /\.tsx?$/.test(path));
const places = paths.flatMap((path) => namesIn(path, readFileSync(path, 'utf8')).map((place) => `${path}:${place}`));
for (const place of new Set(places)) console.error(`${place} is named outside its folder.`);

if (places.length) console.error("Put the fact in the source's description instead. See docs/adding-a-source.md.");
if (places.length || misjudged.length) process.exitCode = 1;
else console.log(`None of ${paths.length} files names a provider outside its folder.`);
