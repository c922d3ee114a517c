// Loaded into a process with `--import`, and so into each of its threads. It sets their time of day, and nobody else's.
import { readFileSync } from 'node:fs';

const READ_EVERY_MS = 20;

const file = process.env.CLOCK_OFFSET_FILE!;
const realNow = Date.now;
let offsetMs = 0;
let readAt = -Infinity;

Date.now = () => {
  if (performance.now() - readAt >= READ_EVERY_MS) {
    readAt = performance.now();
    offsetMs = Number(readFileSync(file, 'utf8'));
  }
  return realNow() + offsetMs;
};

globalThis.Date = Date.prototype.constructor = new Proxy(Date, {
  construct: (target, given, subclass) =>
    Reflect.construct(target, given.length ? given : [target.now()], subclass) as Date,
});
