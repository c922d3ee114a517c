import { existsSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Mutex } from 'async-mutex';
import which from 'which';
import { beadsOperationSchema, messageOf, ownStoreOf, secretsInVariables, type BeadsAnswer } from '#rules';
import type { StoreCallDto } from '#sdk';
import type { Redactor } from '../redactor.js';
import { Bd, bdEnvironment } from './bd.js';
import { BeadOperations, isPermanent } from './bead-operations.js';
import { DEFAULT_BD_SECONDS, type BeadsStoreConfig } from './store-config.js';

/** Undefined where `bd` is not installed. Nothing is made until the store is first called. */
function findOwnStore(dataDir: string, runnerId: string): BeadsStoreConfig | undefined {
  const command = which.sync('bd', { nothrow: true });
  const store = { name: ownStoreOf(runnerId), path: join(dataDir, 'beads'), timeoutSeconds: DEFAULT_BD_SECONDS };
  return command ? { ...store, command } : undefined;
}

/** A set-up that was cut off has no beads yet, and is begun again. */
async function setUpOwnStore({ path }: BeadsStoreConfig, bd: Bd): Promise<void> {
  const [store, unfinished] = [join(path, '.beads'), join(path, 'unfinished')];
  if (existsSync(store) && !existsSync(unfinished)) return;
  await mkdir(path, { recursive: true, mode: 0o700 });
  await writeFile(unfinished, '');
  await rm(store, { recursive: true, force: true });
  await bd.run(['init', '--quiet', '--prefix=px', '--skip-hooks', '--skip-agents']);
  await rm(unfinished);
}

/** The stores of the present config, and the runner's own. A call for any other is refused. */
export class BeadsStores {
  private stores: BeadsStoreConfig[] = [];
  private own: BeadsStoreConfig | undefined;
  /** The locks are by folder, since two stores of the config can share one. */
  private readonly locks = new Map<string, Mutex>();

  constructor(
    private readonly dataDir: string,
    private readonly runnerId: string,
    private readonly redactor: Redactor,
    private readonly shutdown: AbortSignal,
  ) {}

  get names(): string[] {
    return this.stores.map(({ name }) => name);
  }

  configure(stores: BeadsStoreConfig[]): void {
    this.own = findOwnStore(this.dataDir, this.runnerId);
    this.stores = this.own ? [...stores, this.own] : stores;
    this.redactor.learn(this.stores.flatMap((store) => secretsInVariables(bdEnvironment(store))));
  }

  /** Calls on one store are made one at a time, in the order given. Never rejects. */
  async answer({ store: name, operation, withinMs }: StoreCallDto): Promise<BeadsAnswer> {
    const store = this.stores.find((known) => known.name === name);
    if (!store) return { error: `This runner's config names no store "${name}".`, isPermanent: false };
    const parsed = beadsOperationSchema.safeParse(operation);
    if (!parsed.success) return { error: 'This runner does not accept that operation.', isPermanent: true };

    const isOwn = store === this.own;
    const deadline = performance.now() + withinMs;
    const lock = this.locks.get(store.path) ?? new Mutex();
    this.locks.set(store.path, lock);
    try {
      return await lock.runExclusive(async () => {
        if (performance.now() > deadline) throw new Error('The store was busy for too long.');
        // `bd` works with the git repository around it, and the data folder may lie in somebody's.
        const env = { ...bdEnvironment(store), ...(isOwn && { GIT_CEILING_DIRECTORIES: this.dataDir }) };
        const bd = new Bd(store, env, this.shutdown);
        if (isOwn) await setUpOwnStore(store, bd);
        const clock = new Date().toISOString();
        return { ...(await new BeadOperations(bd).perform(parsed.data)), clock };
      });
    } catch (error) {
      return { error: this.redactor.short(messageOf(error), 1500) ?? '', isPermanent: isPermanent(error) };
    }
  }
}
