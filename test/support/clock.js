// The time of day of a test's worker and of the embedded database's thread.
import { getEnvironmentData, setEnvironmentData } from 'node:worker_threads';
import { shiftDate } from '../../dist/apps/drill/src/shift-date.js';

const offset = getEnvironmentData('clock') ?? new Float64Array(new SharedArrayBuffer(8));
setEnvironmentData('clock', offset);
shiftDate(() => offset[0]);

export const clock = {
  move: (ms) => void (offset[0] += ms),
  reset: () => void (offset[0] = 0),
};
