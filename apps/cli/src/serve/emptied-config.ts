import type { ConfigFile } from '#platform/config';
import { counted } from '#wording';
import type { Mode } from '../lifecycle/mode.js';

const NOUNS = { agents: 'agent', projects: 'project', routes: 'route', workflows: 'workflow' };

type Section = keyof typeof NOUNS;

const SERVER: Section[] = ['projects', 'routes', 'workflows'];

/** In each mode, the groups of sections that a reload must not empty unasked. */
const GROUPS: Record<Mode, Section[][]> = {
  'all-in-one': [['agents', ...SERVER], SERVER],
  server: [SERVER],
  runner: [['agents']],
};

/** Describes what `next` would remove if that is everything, as it is for an empty or half-saved file. */
export function describeEmptying(mode: Mode, inForce: ConfigFile | undefined, next: ConfigFile): string | undefined {
  for (const group of GROUPS[mode]) {
    if (group.some((section) => next.entries(section).length)) continue;
    const lost = group.flatMap((section) => {
      const count = inForce?.entries(section).length;
      return count ? counted(count, NOUNS[section]) : [];
    });
    // A server that started without a file has kept what the last file made.
    if (!inForce) lost.push('whatever an earlier file made');
    if (lost.length) return `${next.path} has no ${group.join(', no ')}, so reloading it removes ${lost.join(', ')}.`;
  }
  return undefined;
}
