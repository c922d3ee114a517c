import { readdir, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

/** Two weeks are long enough to undo a mistake in the config, or to end a pause. */
const ABSENCE_MS = 14 * 86_400_000;

const MARK = 'absent-since';

/** The login is never removed, since it is small and only a person can make it again. */
const SPARED = 'login';

/** Empties each folder in `root` whose name has not been among `present` for two weeks. No process can write the mark. */
export async function removeLongAbsent(root: string, present: string[]): Promise<void> {
  for (const entry of await readdir(root, { withFileTypes: true }).catch(() => [])) {
    if (!entry.isDirectory()) continue;
    const folder = join(root, entry.name);
    const mark = join(folder, MARK);
    const since = (await stat(mark).catch(() => undefined))?.mtimeMs;
    if (present.includes(entry.name)) await rm(mark, { force: true });
    else if (since === undefined) await writeFile(mark, '');
    else if (Date.now() - since > ABSENCE_MS) {
      const names = await readdir(folder);
      const unwanted = names.filter((name) => name !== SPARED && name !== MARK).map((name) => join(folder, name));
      for (const path of names.includes(SPARED) ? unwanted : [folder]) await rm(path, { recursive: true, force: true });
    }
  }
}
