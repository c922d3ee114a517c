import { changeOfPatch, concernsAboutTests, mayHoldTests, type FileChange } from '#rules';
import type { Git } from '../git/git.js';
import { listed } from '../words.js';
import { DIFF } from './changes.js';

const MOST_FILES = 2000;
const PATCH_BYTES = 8 * 1024 * 1024;

function changeIn(section: string): FileChange[] {
  const [header = '', ...hunks] = section.split(/\n@@ [^\n]*/);
  const path = /\n(?:---|\+\+\+) "?[ab]\/([^\n]*?)"?\t?(?:\n|$)/.exec(header)?.[1];
  if (!path) return [];
  const [isNew, isDeleted] = [header.includes('\nnew file'), header.includes('\ndeleted file')];
  return [changeOfPatch({ path, isNew, isDeleted }, hunks.join('\n'))];
}

/** A sentence for each way in which the base's tests may now prove less. Adding and moving tests gives none. */
export async function weakenedTests(git: Git, base: string, commit: string): Promise<string[]> {
  const range = ['--no-renames', base, commit, '--'];
  const changed = await git.lines([...DIFF, '-z', '--name-only', ...range]);
  const paths = changed.filter(mayHoldTests);
  if (!paths.length) return [];
  const tooMuch = ['A person must look: the changes to the tests are too large to compare.'];
  if (paths.length > MOST_FILES) return tooMuch;
  // With `--text`, neither an attribute nor a zero byte hides a file's lines.
  const args = ['--literal-pathspecs', '-c', 'core.quotePath=false', ...DIFF, '--text', '-U0', ...range, ...paths];
  const patch = await git.attempt(args, { cutAtBytes: PATCH_BYTES });
  if (patch.code !== 0) throw git.failure(args, patch);
  return patch.isCut ? tooMuch : concernsAboutTests(patch.stdout.split('\ndiff --git ').flatMap(changeIn), listed);
}
