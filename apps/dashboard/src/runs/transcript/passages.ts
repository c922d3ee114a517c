import type { RunEventDto } from '#sdk';
import { continuesMessage } from '#wording';

/** One row of the transcript. */
export interface Passage extends RunEventDto {
  /** How the tool call that it began has ended. */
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

/** Of the passage that an entry began, ended or was joined to. */
export function indexOfEntry(passages: readonly Passage[], position: number): number {
  const call = passages.findIndex(({ result }) => result?.position === position);
  return call === -1 ? passages.findLastIndex((passage) => passage.position <= position) : call;
}

/** Only so far back, or a long transcript would be searched once for every call in it. */
const CALLS_AT_ONCE = 50;

function openCall(passages: Passage[], groupId: string): number {
  for (let index = passages.length - 1; index >= Math.max(0, passages.length - CALLS_AT_ONCE); index--) {
    const passage = passages[index]!;
    if (passage.kind === 'command' && passage.groupId === groupId && !passage.result) return index;
  }
  return -1;
}
