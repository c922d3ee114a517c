import { useDebouncedValue } from '@mantine/hooks';
import { useState } from 'react';
import type { ItemSummaryDto, Parallax, RouteInput } from '#sdk';
import { useProjectsAndBoard } from '../../api/lists.js';
import { useApiQuery } from '../../api/queries.js';
import { TYPING_PAUSE_MS } from '../../forms/editor-page.js';
import { textAt, textsAt } from '../../forms/paths.js';
import { PULL_REQUEST_TRIGGERS, type TriggerType } from '../route-model.js';

function kindFor(type: TriggerType): ItemSummaryDto['kind'] | undefined {
  if (PULL_REQUEST_TRIGGERS.includes(type)) return 'pull_request';
  return type === 'ticket' ? 'issue' : undefined;
}

/** Where the items come from that a draft can be tried on. */
interface ItemSource {
  projectIds: string[];
  kind: ItemSummaryDto['kind'] | undefined;
}

const ITEMS_OFFERED = 30;

/** The projects share the list equally. */
export function useItems({ projectIds, kind }: ItemSource, search: string) {
  const known = useProjectsAndBoard();
  const ids = projectIds.filter((wanted) => known.some(({ id }) => id === wanted));
  const query = {
    kind,
    search: search.slice(0, 200) || undefined,
    limit: Math.ceil(ITEMS_OFFERED / (ids.length || 1)),
  };
  const read = async (api: Parallax) => {
    const pages = await Promise.all(ids.map((id) => api.listProjectItems({ path: { id }, query })));
    return { items: [...new Map(pages.flatMap(({ items }) => items).map((item) => [item.ref, item])).values()] };
  };
  return useApiQuery(['items', ids, query], read, { enabled: ids.length > 0 });
}

/** Previews the draft on the server as it is typed, on the chosen item or else the newest. */
export function usePreview(draft: RouteInput) {
  const [route] = useDebouncedValue(draft, TYPING_PAUSE_MS);
  const source = {
    projectIds: textsAt(route, 'trigger.projectId'),
    kind: kindFor(textAt(route, 'trigger.type') as TriggerType),
  };
  const sourceKey = JSON.stringify(source);
  const [chosen, setChosen] = useState<{ sourceKey: string; item: ItemSummaryDto }>();
  const newest = useItems(source, '');
  const item = chosen?.sourceKey === sourceKey ? chosen.item : newest.data?.items[0];
  // The item is pinned, or each new item on the tracker would replace it in the preview.
  if (item && item !== chosen?.item) setChosen({ sourceKey, item });

  const body = { route, ref: item?.ref };
  const query = useApiQuery(['route-preview', body], (api) => api.previewRoute({ body }), {
    keepPrevious: true,
    enabled: !newest.isLoading,
  });
  return { query, source, item, choose: (item: ItemSummaryDto) => setChosen({ sourceKey, item }) };
}

export type Preview = ReturnType<typeof usePreview>;
