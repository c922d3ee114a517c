import type { Response } from 'express';
import type { FaultRule } from './faults.js';

const SENDING_METHODS = ['flushHeaders', 'write', 'end'] as const;

/** Carries out a fault rule. `apply` hands the request to the vendor's routes; `answered` is told once a status is decided. */
export function misbehave(rule: FaultRule, response: Response, apply: () => void, answered: () => void): void {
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
