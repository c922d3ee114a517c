import type { Gateway, Reply } from './gateway.js';
import { isPrefixIgnored, splitProfileUrl } from './listener.js';
import { capabilitiesSchema } from './wire.js';

/** A dialect is remembered long enough to save a busy agent the call, and too briefly for a gateway to change twice. */
const FRESH_MS = 60_000;

export const OTHER_PROFILE = 'other_profile';

const DEFAULT_RETENTION_SECONDS = 86_400;

export interface Dialect {
  name: 'A' | 'B' | 'C';
  /** How long an idempotency key is honoured across restarts. 0 when keys are ignored or kept only in memory. */
  keyRetentionMs: number;
  canSteer?: boolean;
  /** Otherwise a run's `model` counts only if it is one of the profile's aliases. */
  takesAnyModel?: boolean;
}

/** Finds a gateway's dialect by its capabilities, and remembers it briefly. */
export class DialectProbe {
  private known?: { dialect: Dialect; at: number };

  constructor(private readonly gateway: Gateway) {}

  /** The remembered dialect may be out of date. Use it for a first attempt, and never to decide on a repeat. */
  get recent(): Dialect | undefined {
    return this.known && performance.now() - this.known.at < FRESH_MS ? this.known.dialect : undefined;
  }

  forget(): void {
    this.known = undefined;
  }

  async probe(signal: AbortSignal, silenceMs?: number): Promise<Dialect | Reply> {
    const reply = await this.gateway.call('/v1/capabilities', { signal, silenceMs });
    const { features, model: owner } = capabilitiesSchema.safeParse(reply.json).data ?? {};
    if (reply.status !== 200 || !features) return reply;

    const keys = features.runs_idempotency;
    const isDurable = keys !== undefined && keys.supported !== false && keys.durable !== false;
    const dialect: Dialect = {
      name: features.run_unknown_resolution ? 'C' : keys ? 'B' : 'A',
      keyRetentionMs: isDurable ? (keys.retention_seconds ?? DEFAULT_RETENTION_SECONDS) * 1000 : 0,
      canSteer: features.run_steer === true,
      takesAnyModel: keys !== undefined || features.model_options === true,
    };
    const { baseUrl } = this.gateway.agent;
    const { prefixed } = splitProfileUrl(baseUrl);
    if (dialect.name === 'A' && owner !== prefixed && (await isPrefixIgnored(baseUrl, signal))) {
      const problem = `Hermes ignores /p/${prefixed} in the agent's baseUrl, and would do the work as ${owner}; run "preflight"`;
      return { status: reply.status, code: OTHER_PROFILE, problem };
    }
    this.known = { dialect, at: performance.now() };
    return dialect;
  }
}
