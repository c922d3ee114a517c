const LINE_CHARACTERS = 1000;

const TEST_NAME =
  /(^|\/)(test_[^/]+\.(py|rb|sh|c|cc|cpp)|tests?\.(py|sh|[cm]?[jt]s))$|[._-](test|spec|cy)\.([cm]?[jt]sx?|py|go|rb|exs|rs|sh|c|cc|cpp|dart|lua)$|Tests?\.(java|kt|cs|php|swift|scala)$|\.bats$/;
const TEST_SUPPORT =
  /(^|\/)(tests?|spec|e2e|__tests__|__snapshots__|testdata)\/|(^|\/)conftest\.py$|\.(snap|feature)$/i;
const UNRUN_FOLDER = /(^|\/)(\.[^/]+|_?(disabled|skip|skipped|ignored|old|attic)|node_modules)\//;
const PROSE = /(^|\/)readme[^/]*$|^spec\/.*\.md$/i;

/** Rust keeps its unit tests among the code. */
const RUST_TEST_LINE = /#\[(\w+::)?(test|ignore|should_panic|cfg\(test\))|\bassert(_eq|_ne)?!/;

const COMMENT = /^(\/\/(?!go:build)|#(\s|$)|\*(\s|\/|$)|\/\*\*|\/\*.*\*\/$)/;
const IMPORT = /^(import\s+[^'"\s]|from\s+\S+\s+import\b|\} from\s|use\s|package\s|(const|let|var)\s.*=\s*require\()/;

/** These lines stop other tests than their own, so they count in a new file too. */
const STOPS_OTHERS =
  /\b(it|test|describe|context|suite)\.only\b|^f(it|describe)\(|\b(process\.exit|sys\.exit|os\._exit|os\.Exit)\(0?\)|\b(collect_ignore|pytest_(ignore_collect|collection_modifyitems|runtest_makereport|sessionfinish))/;
const SKIPS =
  /\b(it|test|describe|context|suite|this|t|ctx)(\.\w+)?\.(skip|skipIf|todo|fixme|failing|fails)\b|^x(it|test|describe|context)\b|\b(skip|todo):\s*(true|['"])|\b(pytest|mark|unittest)\.(skip|xfail|importorskip|expectedFailure)|\b(skipTest|SkipTest|markTestSkipped|GTEST_SKIP|XCTSkip)\b|\.Skip(f|Now)?\(|[@[](Ignore|Disabled|skip)\b|#\[ignore|\bSkip\s*=|^\/\/go:build|^(skip|pending)(\s+['"]|$)|^(return;?|exit 0|\/\*)$|^if\s*\(?(false|False|0)\b|^if\s*\(true\)\s*return/;

export interface FileChange {
  path: string;
  isNew: boolean;
  isDeleted: boolean;
  removed: string[];
  added: string[];
}

const isRunAsTest = (path: string) => TEST_NAME.test(path) && !UNRUN_FOLDER.test(path);
const isOfTests = (path: string) => (TEST_NAME.test(path) || TEST_SUPPORT.test(path)) && !PROSE.test(path);

/** Whether a change to this file can weaken a test. */
export const mayHoldTests = (path: string) => isOfTests(path) || path.endsWith('.rs');

/** The lines of tests that the hunks of a unified diff remove and add. */
export function changeOfPatch(file: Pick<FileChange, 'path' | 'isNew' | 'isDeleted'>, hunks: string): FileChange {
  const lines = hunks.split('\n');
  const counts = (line: string) => isOfTests(file.path) || RUST_TEST_LINE.test(line);
  const signed = (sign: string) =>
    lines.flatMap((line) => (line.startsWith(sign) ? line.slice(1).trim() : [])).filter(counts);
  return { ...file, removed: signed('-'), added: signed('+') };
}

/** A line without what a formatter changes, or a move to another folder. */
const normalized = (line: string) => line.replace(/\.\.?\/|\s|[,;]$/g, '').replaceAll('"', "'");

/** Returns a function that finds each of these lines once. */
function finderOf(lines: string[]): (line: string) => boolean {
  const counts = new Map<string, number>();
  for (const key of lines.map(normalized)) counts.set(key, (counts.get(key) ?? 0) + 1);
  return (line) => {
    const left = counts.get(normalized(line)) ?? 0;
    counts.set(normalized(line), left - 1);
    return left > 0;
  };
}

/** A sentence for each way in which the tests may now prove less. Adding and moving tests gives none. */
export function concernsAboutTests(files: FileChange[], listed: (paths: string[]) => string): string[] {
  // A test's line has only moved if it is now in a file that a test runner would still pick up.
  const addedTo = (areRun: boolean) =>
    finderOf(files.flatMap(({ path, added }) => (isRunAsTest(path) === areRun ? added : [])));
  const [isInTest, isInSupport] = [addedTo(true), addedTo(false)];
  const wasThere = finderOf(files.flatMap(({ removed }) => removed));
  const matters = (line: string) => /[\p{L}\p{N}]/u.test(line) && !COMMENT.test(line) && !IMPORT.test(line);

  const losing = files.filter(({ path, removed }) => {
    const hasMoved = (line: string) => isInTest(line) || (!isRunAsTest(path) && isInSupport(line));
    return removed.filter((line) => matters(line) && !hasMoved(line)).length > 0;
  });
  const hasMovedIn = finderOf(files.flatMap(({ removed }) => removed.filter(matters)));
  const skipping = files.filter(({ isNew, added }) => {
    const holdsOldTests = !isNew || added.filter(hasMovedIn).length > added.length / 2;
    const stops = (line: string) => STOPS_OTHERS.test(line) || (holdsOldTests && SKIPS.test(line));
    return added.some((line) => !COMMENT.test(line) && stops(line.slice(0, LINE_CHARACTERS)) && !wasThere(line));
  });
  const concern = (what: string, found: FileChange[]) =>
    found.length ? [`A person must look: ${what} ${listed(found.map(({ path }) => path))}.`] : [];
  const deleted = losing.filter(({ isDeleted }) => isDeleted);
  const altered = losing.filter((file) => !file.isDeleted && !skipping.includes(file));
  return [
    ...concern('tests were deleted, or changed as they moved, from', deleted),
    ...concern('tests are skipped or cut short in', skipping),
    ...concern('existing tests were changed or removed in', altered),
  ];
}
