/** From half a second, doubling up to a quarter of an hour. */
export const backoffMs = (failures: number) => Math.min(500 * 2 ** failures, 15 * 60_000);
