import type { RunEventDto } from '#sdk';
import { continuesMessage } from '#wording';

/** One row of the transcript. */
export interface Passage extends RunEventDto {
  /** For a tool call, the entry that ended it. */
  result?: RunEventDto;
}

/** Joins the pieces of a streamed message, and the two ends of a tool call. Unchanged passages keep their identity. */
export function appendEntries(earlier: readonly Passage[], entries: readonly RunEventDto[]): Passage[] {
  const passages = [...earlier];
  for (const entry of entries) {
    const last = passages.at(-1);
    const call = entry.kind === 'command' && entry.groupId ? openCall(passages, entry.groupId) : -1;
    if (call !== -1) passages[call] = { ...passages[call]!, result: entry };
    else if (last && continuesMessage(last, entry))
      passages[passages.length - 1] = { ...last, message: last.message + entry.message };
    else passages.push(entry);
  }
  return passages;
}

/** Returns the index of the passage that contains the entry at `position`. */
export function indexOfEntry(passages: readonly Passage[], position: number): number {
  const call = passages.findIndex(({ result }) => result?.position === position);
  return call === -1 ? passages.findLastIndex((passage) => passage.position <= position) : call;
}

/** The search for an open call goes back only this far, so that a long transcript is not scanned for each call. */
const MAX_LOOKBACK = 50;

function openCall(passages: Passage[], groupId: string): number {
  for (let index = passages.length - 1; index >= Math.max(0, passages.length - MAX_LOOKBACK); index--) {
    const passage = passages[index]!;
    if (passage.kind === 'command' && passage.groupId === groupId && !passage.result) return index;
  }
  return -1;
}
