import { sandboxProblem } from '#runner/processes';

const found = await sandboxProblem();
if (found) console.error(`The tests in a sandbox are skipped. ${found.problem} ${found.fix}`);

export const hasSandbox = !found;

/** `describe`, for tests that confine a process. */
export const describeInSandbox = hasSandbox ? describe : describe.skip;

/** Undoes the opt-out that `launch` gives every product. */
export const CONFINED = { PARALLAX_ISOLATION: '' };
