import type { Session } from './verb.js';

/** After a change that may have parked requests, says how many are parked. */
export async function noteParked({ api, out, spell }: Session): Promise<void> {
  const { parked } = await api.listQueue({ query: { limit: 1 } });
  if (parked) out.note(`Parked requests, which wait for their project or route: ${parked}. See: ${spell('queue')}`);
}
