import { cleanText, type Edit } from '#rules';
import type { HistoryEntry } from '#sources/port';
import { allPages, type LinearApi } from './linear-api.js';
import { HISTORY } from './linear-operations.js';
import type { Change } from './linear-shapes.js';

type Part = Pick<HistoryEntry, 'id' | 'edit' | 'previous'>;

function listPart(field: 'labels' | 'assignees', added: boolean, id: string, name = id): Part {
  const edit: Edit = { field, name: cleanText(name), added };
  return { id: `${added ? '+' : '-'}${id}`, edit };
}

function partsOf(change: Change): Part[] {
  const before = [change.fromAssigneeId, change.fromDelegate?.id];
  const after = [change.toAssigneeId, change.toDelegate?.id];
  const only = (ids: typeof before, others: typeof before) =>
    [...new Set(ids)].flatMap((id) => (id && !others.includes(id) ? [id] : []));

  const parts = [
    ...(change.removedLabels ?? []).map(({ id, name }) => listPart('labels', false, id, name)),
    ...(change.addedLabels ?? []).map(({ id, name }) => listPart('labels', true, id, name)),
    ...only(before, after).map((id) => listPart('assignees', false, id)),
    ...only(after, before).map((id) => listPart('assignees', true, id)),
  ];
  if (change.toStateId) parts.push({ id: `state ${change.toStateId}`, edit: { field: 'state' } });
  if (change.toTitle)
    parts.push({ id: 'title', edit: { field: 'title' }, previous: cleanText(change.fromTitle ?? '') });
  if (change.updatedDescription) parts.push({ id: 'body', edit: { field: 'body' } });
  return parts;
}

/**
 * Linear merges one person's quick changes into one record, which therefore grows. So each edit has an id of its own,
 * and the time of the record's last change.
 */
export async function readHistory(api: LinearApi, id: string): Promise<HistoryEntry[]> {
  const changes = await allPages(async (after) => (await api.query(HISTORY, { id, after })).issue.history);
  // They come newest first, which decides between equal times.
  return changes
    .reverse()
    .sort((a, b) => Date.parse(a.updatedAt) - Date.parse(b.updatedAt))
    .flatMap((change) =>
      partsOf(change).map((part) => ({
        ...part,
        id: `${change.id} ${part.id}`,
        actor: change.actorId ?? change.botActor?.id ?? null,
        actorName: change.actor ? cleanText(change.actor.name) : change.botActor ? 'an integration' : undefined,
        at: new Date(change.updatedAt),
      })),
    );
}
