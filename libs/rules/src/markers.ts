import { normalizeName } from './text.js';

export const MARKERS = {
  inProgress: 'parallax:in-progress',
  done: 'parallax:done',
  failed: 'parallax:failed',
} as const;

export const MARKER_LABELS: readonly string[] = Object.values(MARKERS);

/** The colour of any label that we have to create. */
export const LABEL_COLOR = 'f97316';

/** Our record of the marker that we last put on an item. A marker without one is someone else's. */
export interface MarkerRecord {
  label: string;
  routeId: string;
  runId: string;
}

export function isMarker(label: string): boolean {
  return MARKER_LABELS.includes(normalizeName(label));
}

export function markersOn(labels: readonly string[]): string[] {
  return labels.filter(isMarker).map(normalizeName);
}
