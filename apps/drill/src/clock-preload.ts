// Loaded into a process with `--import`, and so into each of its threads. It sets their time of day, and nobody else's.
import { readFileSync } from 'node:fs';
import { shiftDate } from './shift-date.js';

const READ_EVERY_MS = 20;

const file = process.env.CLOCK_OFFSET_FILE!;
let offsetMs = 0;
let readAt = -Infinity;

shiftDate(() => {
  if (performance.now() - readAt >= READ_EVERY_MS) {
    readAt = performance.now();
    offsetMs = Number(readFileSync(file, 'utf8'));
  }
  return offsetMs;
});
