import type { StoredItem } from '#projects';
import { MARKERS, markersOn, withoutNames } from '#rules';
import type { Tracker } from '#trackers';
import type { Effect } from './effect.entity.js';

export interface LabelEdit {
  add: string[];
  remove: string[];
}

function markerEdit(label: string | null, item: StoredItem): LabelEdit {
  if (!label) return { add: [], remove: [MARKERS.inProgress] };
  // In-progress comes off unseen too: a write that we gave up on may have put it there.
  return {
    add: [label],
    remove: withoutNames([...new Set([MARKERS.inProgress, ...markersOn(item.snapshot.labels)])], [label]),
  };
}

/** Sends the effect. `landed` gains each label as the tracker confirms it, so it is right even after a throw. */
export async function perform(
  tracker: Tracker,
  effect: Effect,
  item: StoredItem,
  landed: LabelEdit,
  signal: AbortSignal,
) {
  const { id, write, attempts } = effect;
  if (write.kind === 'comment') {
    return tracker.postComment(item.key, { id, markdown: write.markdown, isRepeat: attempts > 1 }, signal);
  }
  // One by one, never as a set, which would undo what a person changed meanwhile.
  const { add, remove } = write.kind === 'marker' ? markerEdit(write.label, item) : write;
  for (const label of remove) {
    await tracker.removeLabel(item.key, label, signal);
    landed.remove.push(label);
  }
  if (add.length) await tracker.addLabels(item.key, add, signal);
  landed.add.push(...add);
}
