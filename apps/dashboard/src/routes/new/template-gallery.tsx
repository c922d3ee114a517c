import { useState } from 'react';
import type { RouteInput, RouteTemplateDto } from '#sdk';
import { TRIGGER_NAMES } from '#wording';
import { useProjects } from '../../api/lists.js';
import { useApiQuery } from '../../api/queries.js';
import { Gallery } from '../../ui/gallery.js';
import { Page } from '../../ui/page.js';
import { TemplateDialog } from './template-dialog.js';

const BLANK = {
  trigger: { type: 'ticket' },
  match: {},
  target: { agentRef: {} },
  execution: {},
  guard: { refire: 'once', markers: true },
} as RouteInput;

export function TemplateGallery({ onStart }: { onStart: (draft: RouteInput) => void }) {
  const query = useApiQuery(['route-templates'], (api) => api.listRouteTemplates(), { live: false });
  const { isLoading } = useProjects();
  const [chosen, setChosen] = useState<RouteTemplateDto>();
  return (
    <Page title="New route" parent={{ label: 'Routes', to: '/routes' }}>
      <Gallery
        query={query}
        footnoteOf={({ route }) => TRIGGER_NAMES[route.trigger.type]}
        onChoose={setChosen}
        blank={{
          summary: 'An empty route, also for comments, schedules and webhooks.',
          footnote: 'Any trigger',
          onClick: () => onStart(BLANK),
        }}
      />
      {chosen && !isLoading && (
        <TemplateDialog template={chosen} onFilled={onStart} onClose={() => setChosen(undefined)} />
      )}
    </Page>
  );
}
