// Making an embedded database takes seconds, so each kind is made once, kept between runs, and copied.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import {
  closeSync,
  cpSync,
  existsSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
} from 'node:fs';
import { join } from 'node:path';
import { waitForLockSync } from 'fs-native-extensions';

const CACHE = 'node_modules/.cache/parallax-tests';

const filesIn = (folder) => readdirSync(folder).map((name) => join(folder, name));
const manifestOf = (name) => `node_modules/${name}/package.json`;

/** The folder of a database that `script` has worked on. It is made again when one of `sources` has changed. */
function template({ sources, startFrom = undefined, script = '' }) {
  const hash = createHash('sha256').update(script);
  for (const file of sources) hash.update(readFileSync(file));
  const folder = join(CACHE, hash.digest('hex').slice(0, 16));
  mkdirSync(CACHE, { recursive: true });
  const lock = openSync(`${folder}.lock`, 'w');
  try {
    waitForLockSync(lock);
    if (existsSync(folder)) return folder;
    const draft = `${folder}.new`;
    rmSync(draft, { recursive: true, force: true });
    startFrom?.(draft);
    const whole = `import { connect, migrate } from '#platform/database';
      const connection = await connect({ dataDir: process.argv[1] }, console);
      ${script}
      await connection.close();`;
    execFileSync(process.execPath, ['--input-type=module', '--eval', whole, draft]);
    renameSync(draft, folder);
    return folder;
  } finally {
    closeSync(lock);
  }
}

const copy = (from, dataDir) => cpSync(join(from, 'database'), join(dataDir, 'database'), { recursive: true });

const ENGINE = [manifestOf('@electric-sql/pglite'), 'libs/platform/database/src/embedded/pglite-worker.ts'];

const copyEmptyDatabase = (dataDir) => copy(template({ sources: ENGINE }), dataDir);

export function copyMigratedDatabase(dataDir) {
  const built = filesIn('dist/migrations').filter((file) => file.endsWith('.js'));
  const script = `const { postgresBackend } = await import('#platform/queue');
    await migrate(connection);
    await (await postgresBackend(connection, console)).close();`;
  copy(
    template({ sources: [...ENGINE, manifestOf('bullmq'), ...built], startFrom: copyEmptyDatabase, script }),
    dataDir,
  );
}
