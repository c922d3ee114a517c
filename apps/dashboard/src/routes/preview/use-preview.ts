import { useDebouncedValue } from '@mantine/hooks';
import { useState } from 'react';
import type { ItemSummaryDto, RouteInput } from '#sdk';
import { useProjectsAndBoard } from '../../api/lists.js';
import { useApiQuery } from '../../api/queries.js';
import { TYPING_PAUSE_MS } from '../../forms/editor-page.js';
import { textAt } from '../../forms/paths.js';
import { PULL_REQUEST_TRIGGERS, type TriggerType } from '../route-model.js';

function kindFor(type: TriggerType): ItemSummaryDto['kind'] | undefined {
  if (PULL_REQUEST_TRIGGERS.includes(type)) return 'pull_request';
  return type === 'ticket' ? 'issue' : undefined;
}

/** Where the items come from that a draft can be tried on. */
interface ItemSource {
  projectId: string;
  kind: ItemSummaryDto['kind'] | undefined;
}

export function useItems({ projectId, kind }: ItemSource, search: string) {
  const exists = useProjectsAndBoard().some(({ id }) => id === projectId);
  const query = { kind, search: search.slice(0, 200) || undefined, limit: 30 };
  return useApiQuery(['items', projectId, query], (api) => api.listProjectItems({ path: { id: projectId }, query }), {
    enabled: exists,
  });
}

/** Previews the draft on the server as it is typed, on the chosen item or else the newest. */
export function usePreview(draft: RouteInput) {
  const [route] = useDebouncedValue(draft, TYPING_PAUSE_MS);
  const source = {
    projectId: textAt(route, 'trigger.projectId'),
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
