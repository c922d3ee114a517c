import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { z } from 'zod';
import { clipToLine } from '#rules';
import { inheritedEnvironment } from '#runner/executors';
import type { BeadsStoreConfig } from './store-config.js';

const MOST_OUTPUT_BYTES = 64 * 2 ** 20;

/** `bd` ran and refused. It has one exit code for every failure, so only its message tells them apart. */
export class BdRefusal extends Error {}

const envelope = z.object({
  schema_version: z.unknown(),
  data: z.union([z.array(z.unknown()), z.looseObject({}), z.null()]),
});
const complaint = z.object({ error: z.string() });

/** `bd` prints an object or an array, and some versions wrap that in an envelope. */
function recordsIn(stdout: string): unknown[] {
  const printed: unknown = JSON.parse(stdout);
  const wrapped = envelope.safeParse(printed);
  return [(wrapped.success ? wrapped.data.data : printed) ?? []].flat();
}

interface Extras {
  stdin?: string;
  actor?: string;
}

/** What any child inherits, the settings of `bd` and its database, and the store's own `env`. */
export const bdEnvironment = ({ env }: BeadsStoreConfig): NodeJS.ProcessEnv => ({
  ...inheritedEnvironment((name) => /^(BEADS|BD|DOLT)_/.test(name)),
  ...env,
});

/** Runs `bd` on one store, with no shell. */
export class Bd {
  constructor(
    private readonly store: BeadsStoreConfig,
    private readonly environment: NodeJS.ProcessEnv,
    private readonly stop: AbortSignal,
  ) {}

  async records<Shape>(shape: z.ZodType<Shape>, args: string[], extras?: Extras): Promise<Shape[]> {
    const stdout = await this.run([...args, '--json'], extras);
    let records: unknown[];
    try {
      records = recordsIn(stdout);
    } catch {
      throw new Error(`bd ${args[0]} printed no JSON: ${clipToLine(stdout, 200)}`);
    }
    const said = complaint.safeParse(records[0]);
    if (said.success) throw new BdRefusal(`bd ${args[0]} failed: ${said.data.error}`);
    const parsed = z.array(shape).safeParse(records);
    if (parsed.success) return parsed.data;
    throw new Error(`bd ${args[0]} printed JSON of an unknown form: ${clipToLine(z.prettifyError(parsed.error), 200)}`);
  }

  run(args: string[], { stdin = '', actor = 'parallax' }: Extras = {}): Promise<string> {
    const { command, path, timeoutSeconds } = this.store;
    // BEADS_DB would win over BEADS_DIR, and lead to a store that the config does not name.
    const env = { ...this.environment, BEADS_DB: undefined, BEADS_DIR: join(path, '.beads') };
    const limits = { timeout: timeoutSeconds * 1000, killSignal: 'SIGKILL', maxBuffer: MOST_OUTPUT_BYTES } as const;
    return new Promise((resolve, reject) => {
      const options = { cwd: path, env, signal: this.stop, ...limits };
      const child = execFile(command, [...args, `--actor=${actor}`], options, (error, stdout, stderr) => {
        if (!error) return resolve(stdout);
        if (typeof error.code === 'number')
          return reject(new BdRefusal(`bd ${args[0]} failed: ${clipToLine(`${stderr} ${stdout}`.trim(), 1000)}`));
        if (error.code === 'ENOENT')
          return reject(new Error(`There is no program "${command}", or no folder ${path}.`));
        const hasTimedOut = error.killed && !error.code;
        const why = hasTimedOut ? `took more than ${timeoutSeconds} s` : `was cut off (${error.signal ?? error.code})`;
        reject(new Error(`bd ${args[0]} ${why}.`));
      });
      child.stdin?.on('error', () => undefined).end(stdin);
    });
  }
}
