import type { GateResult } from '#rules';
import type { Job } from '../job.js';
import { SETUP } from '../repository-config.js';
import { runCommand, type Checkout } from './command.js';

export interface Prepared {
  /** Undefined when the repository has no `setup`, or it had no need to run. A failure is the caller's to judge. */
  setup?: GateResult | undefined;
  /** What the checkout lacks though it can be used, such as a submodule that could not be fetched. Each is a sentence. */
  gaps: string[];
}

/**
 * Turns a checkout into one that can be worked in. Throws a `LaneError` with the cause if the repository cannot have
 * one, and throws when the job is interrupted. The caller ends the daemons that an unconfined `setup` leaves.
 */
export async function prepareCheckout(job: Job, checkout: Checkout): Promise<Prepared> {
  const { setup } = job.repository.config;
  return { setup: setup ? await runCommand(job, checkout, [SETUP, setup]) : undefined, gaps: [] };
}
