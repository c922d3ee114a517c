import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { Backoff, pause, Wakeup } from '#runner/executors';
import type { StoreCallDto } from '#sdk';
import type { ServerLink } from '../server-link.js';
import type { BeadsStores } from './beads-stores.js';
import type { BeadsStoreConfig } from './store-config.js';

/** A part of this size is within the server's limit on a request. */
const PART_CHARACTERS = 900_000;

/** Waits for the server's calls on this runner's stores. A runner that has none makes no request. */
export class StoreLoop {
  private readonly holding = new Set<number>();
  private readonly reconfigured = new Wakeup();
  private interruption = new AbortController();

  constructor(
    private readonly server: ServerLink,
    private readonly stores: BeadsStores,
    private readonly shutdown: AbortSignal,
  ) {
    shutdown.addEventListener('abort', () => this.lookAgain());
  }

  configure(stores: BeadsStoreConfig[] = []): void {
    const before = this.stores.names.join();
    this.stores.configure(stores);
    if (this.stores.names.join() !== before) this.lookAgain();
  }

  /** Ends the present wait, as when the server is back. */
  lookAgain(): void {
    this.interruption.abort();
    this.reconfigured.wake();
  }

  async run(): Promise<void> {
    const backoff = new Backoff();
    for (let offered = 0; !this.shutdown.aborted;) {
      const { signal } = (this.interruption = new AbortController());
      const { names } = this.stores;
      // After the last store has left the config, one more poll tells the server so.
      if (!names.length && !offered) {
        await this.reconfigured.wait(Infinity);
        continue;
      }
      const calls = await this.server.storeCalls({ stores: names, holding: [...this.holding] }, signal);
      offered = names.length;
      for (const call of calls ?? []) void this.serve(call);
      if (calls) backoff.reset();
      else await pause(backoff.next(), signal);
    }
  }

  /** An answer that does not get through is given up: the server sends the call again, and a repeat is harmless. */
  private async serve(call: StoreCallDto): Promise<void> {
    this.holding.add(call.id);
    const packed = (await promisify(gzip)(JSON.stringify(await this.stores.answer(call)))).toString('base64');
    const parts = Math.ceil(packed.length / PART_CHARACTERS);
    let isSent = true;
    for (let part = 1; part <= parts && isSent; part++) {
      const data = packed.slice((part - 1) * PART_CHARACTERS, part * PART_CHARACTERS);
      isSent = await this.server.answerStoreCall({ callId: call.id, part, parts, data }, this.shutdown);
    }
    if (!isSent) await pause(1000, this.shutdown);
    this.holding.delete(call.id);
    if (!isSent) this.lookAgain();
  }
}
