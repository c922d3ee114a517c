import type { Firing, ItemFirings } from './replay.js';

export interface Run {
  routeId: string;
  agent: string;
}

export interface Difference extends Omit<Firing, 'routeId'> {
  kind: 'appears' | 'vanishes' | 'changes';
  before: Run | null;
  after: Run | null;
}

export interface AgentNames {
  real(routeId: string): string;
  draft(routeId: string): string;
}

/** Pairs an item's real runs with the draft's: first by event and route, then by route, then by event. */
export function compare(
  { real, draft }: ItemFirings,
  agents: AgentNames,
): { unchanged: number; differences: Difference[] } {
  const differences: Difference[] = [];
  let unchanged = 0;
  const runOf = ({ routeId }: Firing, side: keyof AgentNames): Run => ({ routeId, agent: agents[side](routeId) });
  let [lost, gained] = [real, draft];

  for (const keyOf of [
    (f: Firing) => `${f.eventId} ${f.routeId}`,
    (f: Firing) => f.routeId,
    (f: Firing) => String(f.eventId),
  ]) {
    const waiting = new Map<string, Firing[]>();
    for (const firing of gained.toReversed()) {
      if (!waiting.get(keyOf(firing))?.push(firing)) waiting.set(keyOf(firing), [firing]);
    }
    lost = lost.filter((firing) => {
      const twin = waiting.get(keyOf(firing))?.pop();
      if (!twin) return true;
      const [before, after] = [runOf(firing, 'real'), runOf(twin, 'draft')];
      if (before.routeId === after.routeId && before.agent === after.agent) unchanged++;
      else differences.push({ ...twin, kind: 'changes', before, after });
      return false;
    });
    gained = [...waiting.values()].flat().sort((a, b) => a.eventId - b.eventId);
  }
  for (const firing of lost)
    differences.push({ ...firing, kind: 'vanishes', before: runOf(firing, 'real'), after: null });
  for (const firing of gained)
    differences.push({ ...firing, kind: 'appears', before: null, after: runOf(firing, 'draft') });
  return { unchanged, differences };
}
