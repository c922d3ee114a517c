import { useState } from 'react';
import { useLocation } from 'react-router';
import type { RouteInput } from '#sdk';
import { useReadOnly } from '../../api/session.js';
import { useAction } from '../../api/use-action.js';
import { NOTHING_TO_LOSE } from '../../forms/leave-warning.js';
import { useFollowUp } from '../../ui/follow-up.js';
import { pathTo } from '../../ui/paths.js';
import { RouteEditor } from '../editor/route-editor.js';
import { TemplateGallery } from './template-gallery.js';

export function NewRouteScreen() {
  const followUp = useFollowUp();
  const readOnly = useReadOnly();
  const [draft, setDraft] = useState((useLocation().state as { copy?: RouteInput } | null)?.copy);
  // Version 0, so that an id typed in the YAML view cannot replace the route that has it.
  const save = useAction((api, body: RouteInput) => api.saveRoute({ body, query: { version: 0 } }), {
    done: 'Route created',
    showsError: true,
    onSuccess: ({ route }) => followUp(pathTo.route(route.id), { replace: true, state: NOTHING_TO_LOSE }),
  });
  if (!draft) return <TemplateGallery onStart={setDraft} />;
  return (
    <RouteEditor
      isEdited
      title="New route"
      verb="Create route"
      {...{ draft, readOnly, save }}
      onChange={(change) => setDraft((now) => now && change(now))}
    />
  );
}
