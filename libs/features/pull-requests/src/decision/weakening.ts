import { minimatch } from 'minimatch';
import { changeOfPatch, CI_FILES, concernsAboutTests, mayHoldTests } from '#rules';
import type { ChangedFile, PullSnapshot } from '#sources/port';
import { digestOf, named } from './situation.js';

const pathsOf = ({ path, previousPath }: ChangedFile) => (previousPath ? [path, previousPath] : [path]);

const isCiPath = (path: string) => CI_FILES.some((glob) => minimatch(path, glob, { dot: true }));

/** Only the changed lines count, so that taking in the base changes no digest. */
function digestOfFile(file: ChangedFile): string {
  const { status, previousPath, additions, deletions, patch } = file;
  return digestOf([
    status,
    previousPath,
    additions,
    deletions,
    patch?.split('\n').filter((line) => /^[+-]/.test(line)),
  ]);
}

/** A digest of what the pull request does to each test and CI file. */
export function guardedFilesOf({ files }: PullSnapshot): Record<string, string> {
  const guarded = files.filter((file) => pathsOf(file).some((path) => isCiPath(path) || mayHoldTests(path)));
  return Object.fromEntries(guarded.map((file) => [file.path, digestOfFile(file)]));
}

function changedSince(pull: PullSnapshot, before: Record<string, string>) {
  const after = guardedFilesOf(pull);
  const changed = pull.files.filter(({ path }) => after[path] && after[path] !== before[path]);
  return { changed, undone: Object.keys(before).filter((path) => !after[path]) };
}

const concern = (what: string, paths: string[]) =>
  paths.length ? [`A person must look: ${what} ${named(paths)}.`] : [];

export function concernsAboutCi(pull: PullSnapshot, before: Record<string, string>): string[] {
  const { changed, undone } = changedSince(pull, before);
  return concern('CI was changed in', [...changed.flatMap(pathsOf), ...undone].filter(isCiPath));
}

/** Judges a round by the forge's diff, where no runner has compared the commits. */
export function concernsAboutTestsOnForge(pull: PullSnapshot, before: Record<string, string>): string[] {
  if (pull.isTruncated) return ['A person must look: the pull request is too large for its tests to be compared.'];
  const { changed, undone } = changedSince(pull, before);
  const tests = changed.filter((file) => pathsOf(file).some(mayHoldTests));
  const isOpaque = ({ status, patch }: ChangedFile) => status === 'renamed' || (patch === null && status !== 'added');
  const changes = tests
    .filter((file) => !isOpaque(file))
    .map(({ path, status, patch }) =>
      changeOfPatch({ path, isNew: status === 'added', isDeleted: status === 'removed' }, patch ?? ''),
    );
  return [
    ...concernsAboutTests(changes, named),
    ...concern(
      'tests were moved, or cannot be compared, in',
      tests.filter(isOpaque).map(({ path }) => path),
    ),
    ...concern("the pull request's own changes to the tests were taken out of", undone.filter(mayHoldTests)),
  ];
}
