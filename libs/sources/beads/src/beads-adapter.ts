import type { beads } from '#descriptions/beads';
import { includesName, STUCK_BEAD_LABEL } from '#rules';
import { TrackerError, type AdapterFor } from '#sources/port';
import { keyOfBead, type BeadsProject } from './beads-project.js';
import { BeadsTracker } from './beads-tracker.js';

const NEVER_READY = ['merge-request', 'gate', 'molecule', 'message', 'agent', 'role', 'rig'];

export const beadsAdapter: AdapterFor<typeof beads, BeadsProject> = {
  sourceOf: ({ filters }) => filters.store,

  filteredOut({ filters: { labels = [] } }, item) {
    if (item.state === 'blocked' && includesName(NEVER_READY, item.issueType ?? ''))
      return `the bead is not ready: bd never lists one of the type ${item.issueType} as ready`;
    if (item.state !== 'open') return `the bead is not ready: it is ${item.state}`;
    if (item.assignees.length) return `the bead is assigned to ${item.assignees.join()}`;
    // An agent that got stuck on such a bead would file another, without end.
    if (includesName(item.labels, STUCK_BEAD_LABEL)) return 'the bead asks a person to help a stuck agent';
    const isLabelled = !labels.length || labels.some((label) => includesName(item.labels, label));
    return isLabelled ? undefined : `the project takes only beads labelled ${labels.join(' or ')}`;
  },

  keyOf: keyOfBead,

  connect(project, _client, stores) {
    if (!stores) throw new TrackerError('permanent', 'A beads store is reached only through a server and its runner.');
    return new BeadsTracker(project, stores);
  },
};
