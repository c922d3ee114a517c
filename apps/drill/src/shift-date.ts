/** Makes this thread's time of day run ahead by what `offsetMs` returns. Timers and `performance.now` are unaffected. */
export function shiftDate(offsetMs: () => number): void {
  const realNow = Date.now;
  Date.now = () => realNow() + offsetMs();
  globalThis.Date = Date.prototype.constructor = new Proxy(Date, {
    construct: (target, given, subclass) =>
      Reflect.construct(target, given.length ? given : [target.now()], subclass) as Date,
  });
}
