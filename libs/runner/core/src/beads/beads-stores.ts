import { Mutex } from 'async-mutex';
import { beadsOperationSchema, messageOf, secretsInVariables, type BeadsAnswer } from '#rules';
import type { StoreCallDto } from '#sdk';
import type { Redactor } from '../redactor.js';
import { Bd, bdEnvironment } from './bd.js';
import { BeadOperations, isPermanent } from './bead-operations.js';
import { findOwnStore, setUpOwnStore } from './own-store.js';
import type { BeadsStoreConfig } from './store-config.js';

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
        const bd = new Bd(store, this.environment(store, isOwn), this.shutdown);
        if (isOwn) await setUpOwnStore(store, bd);
        const clock = new Date().toISOString();
        return { ...(await new BeadOperations(bd).perform(parsed.data)), clock };
      });
    } catch (error) {
      return { error: this.redactor.short(messageOf(error), 1500) ?? '', isPermanent: isPermanent(error) };
    }
  }

  private environment(store: BeadsStoreConfig, isOwn: boolean): NodeJS.ProcessEnv {
    // `bd` works with the git repository around it, and the data folder may lie in somebody's.
    return { ...bdEnvironment(store), ...(isOwn && { GIT_CEILING_DIRECTORIES: this.dataDir }) };
  }
}
