import type { Gateway } from './gateway.js';
import { sessionSchema } from './wire.js';

/** Cost is a nicety, and must not hold up a start or a result for long. */
const PATIENCE_MS = 2000;

export interface SessionFacts {
  model?: string;
  /** Of the whole session so far. */
  costUsd?: number;
  exists?: boolean;
}

/** Best effort: empty when the gateway does not say. */
export async function readSession(gateway: Gateway, sessionId: string): Promise<SessionFacts> {
  const path = `/api/sessions/${encodeURIComponent(sessionId)}`;
  const reply = await gateway.call(path, { signal: AbortSignal.timeout(PATIENCE_MS) });
  if (reply.code === 'session_not_found') return { exists: false };
  const session = sessionSchema.safeParse(reply.json).data?.session;
  if (!session) return {};
  const costUsd = session.actual_cost_usd || (session.estimated_cost_usd ?? session.actual_cost_usd);
  return { exists: true, model: session.model || undefined, costUsd };
}

/** Hermes adds up cost by session, so a run that continues one is charged the difference. */
export async function costBeforeRun(gateway: Gateway, sessionId: string): Promise<number | undefined> {
  const { exists, costUsd = 0 } = await readSession(gateway, sessionId);
  return exists === undefined ? undefined : costUsd;
}
