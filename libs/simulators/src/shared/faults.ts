import type { Response } from 'express';

type FaultAction =
  /** Answer with this instead of applying the request. A string body is sent as plain text, anything else as JSON. */
  | { status: number; body?: unknown; headers?: Record<string, string> }
  /** Neither apply nor answer. */
  | { hang: true }
  /** Destroy the socket before applying. */
  | { drop: true }
  /** Apply the request, then destroy the socket. */
  | { loseReply: true }
  /** Apply the request and compute the answer now; send it when the promise settles. */
  | { holdReply: Promise<unknown> }
  /** Apply the request when the promise settles, even if the client has left by then. */
  | { holdRequest: Promise<unknown> };

export type FaultRule = FaultAction & {
  method?: string;
  /** A string matches the end of the path, so a profile prefix or base path can be left out. The query is ignored. */
  path?: string | RegExp;
  /** For an API with one path, such as GraphQL: a pattern for the request's body. */
  requestMatches?: RegExp;
  /** How many requests to affect. Defaults to 1; `Infinity` lasts until removed. */
  times?: number;
};

export interface Fault {
  readonly hits: number;
  remove(): void;
}

export class Faults {
  private readonly armed = new Map<{ hits: number }, FaultRule>();

  add(rule: FaultRule): Fault {
    const fault = { hits: 0, remove: (): void => void this.armed.delete(fault) };
    if (rule.times !== 0) this.armed.set(fault, rule);
    return fault;
  }

  clear(): void {
    this.armed.clear();
  }

  /** Spends one hit of the oldest rule that matches. */
  take(method: string, path: string, body?: Buffer): FaultRule | undefined {
    for (const [fault, rule] of this.armed) {
      if (!matches(rule, method, path) || rule.requestMatches?.test(String(body)) === false) continue;
      fault.hits += 1;
      if (fault.hits >= (rule.times ?? 1)) this.armed.delete(fault);
      return rule;
    }
    return undefined;
  }
}

function matches(rule: FaultRule, method: string, path: string): boolean {
  if (rule.method !== undefined && rule.method.toUpperCase() !== method) return false;
  if (rule.path === undefined) return true;
  // Unlike `test`, `search` keeps no position between calls on a global pattern.
  return typeof rule.path === 'string' ? path.endsWith(rule.path) : path.search(rule.path) >= 0;
}

const SENDING_METHODS = ['flushHeaders', 'write', 'end'] as const;

/** Carries out a fault rule. `apply` hands the request to the vendor's routes; `answered` is told once a status is decided. */
export function applyFault(rule: FaultRule, response: Response, apply: () => void, answered: () => void): void {
  if ('status' in rule) {
    response.status(rule.status).set(rule.headers ?? {});
    if (typeof rule.body === 'string') response.type(response.get('content-type') ?? 'text').send(rule.body);
    else response.send(rule.body);
  } else if ('drop' in rule) {
    response.destroy();
  } else if ('holdRequest' in rule) {
    void rule.holdRequest.then(apply, apply);
  } else if ('loseReply' in rule) {
    divertOutput(response, () => {
      answered();
      response.destroy();
    });
    apply();
  } else if ('holdReply' in rule) {
    const released = rule.holdReply.catch(() => undefined);
    divertOutput(response, (send) => {
      answered();
      void released.then(send);
    });
    apply();
  }
}

/** Hands every attempt to send to `divert`, which decides whether and when it happens. */
function divertOutput(response: Response, divert: (send: () => void) => void): void {
  // Node's `flushHeaders` and `end` do not go through `write`, so nothing is diverted twice.
  for (const name of SENDING_METHODS) {
    const original = response[name].bind(response) as (...args: unknown[]) => unknown;
    Object.assign(response, {
      [name]: (...args: unknown[]) => {
        divert(() => original(...args));
        return response;
      },
    });
  }
}
