import { createHmac, timingSafeEqual } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Vault } from '../vault.js';

export const RUN_KEY_PREFIX = 'prx_run_';

/** A run's key is the digits of its id, then 112 bits of its HMAC. It is shaped like other keys, so it is masked too. */
const RUN_KEY = /^prx_run_([0-9a-f]{20})[0-9a-f]{28}$/;

/** A run's key is derived from its id, so nothing is stored, and every server gives the same one each time. */
@Injectable()
export class RunKeys {
  private readonly signingKey: Buffer;

  constructor(vault: Vault) {
    this.signingKey = vault.derive('run keys', 32);
  }

  of(runId: string): string {
    const signature = createHmac('sha256', this.signingKey).update(runId).digest('hex');
    return RUN_KEY_PREFIX + runId.slice(-20) + signature.slice(0, 28);
  }

  /** Returns undefined unless this server signed the key. The caller must check that the run is still active. */
  runIdIn(key: string): string | undefined {
    const digits = RUN_KEY.exec(key)?.[1];
    const runId = `pxr_${digits}`;
    return digits && timingSafeEqual(Buffer.from(key), Buffer.from(this.of(runId))) ? runId : undefined;
  }
}
