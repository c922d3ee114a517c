const TICK_MS = 250;

/**
 * Whether `work` settles in time. The time is counted in ticks, so that a pause of this process, during which an answer
 * could not be read, is not blamed on the other side.
 */
export function settlesWithin(work: Promise<unknown>, ms: number): Promise<boolean> {
  return new Promise((resolve) => {
    let left = ms;
    const end = (hasSettled: boolean) => {
      clearInterval(ticker);
      resolve(hasSettled);
    };
    const ticker = setInterval(() => (left -= TICK_MS) <= 0 && end(false), TICK_MS);
    const settled = () => end(true);
    work.then(settled, settled);
  });
}
