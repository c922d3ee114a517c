import { useState } from 'react';
import { useLocation } from 'react-router';
import type { WorkflowInput } from '#sdk';
import { useReadOnly } from '../../api/session.js';
import { useAction } from '../../api/use-action.js';
import { NOTHING_TO_LOSE } from '../../forms/leave-warning.js';
import { useFollowUp } from '../../ui/follow-up.js';
import { pathTo } from '../../ui/paths.js';
import { TemplateGallery } from './template-gallery.js';
import { WorkflowEditor } from './workflow-editor.js';

export function NewWorkflowScreen() {
  const followUp = useFollowUp();
  const readOnly = useReadOnly();
  const [draft, setDraft] = useState((useLocation().state as { copy?: WorkflowInput } | null)?.copy);
  // Version 0, so that it cannot replace a workflow that has its id.
  const save = useAction((api, body: WorkflowInput) => api.saveWorkflow({ body, query: { version: 0 } }), {
    done: 'Workflow created',
    showsError: true,
    onSuccess: ({ workflow }) => followUp(pathTo.workflow(workflow.id), { replace: true, state: NOTHING_TO_LOSE }),
  });
  if (!draft) return <TemplateGallery onStart={setDraft} />;
  return (
    <WorkflowEditor
      isNew
      isEdited
      title="New workflow"
      verb="Create workflow"
      {...{ draft, readOnly, save }}
      onChange={(change) => setDraft((now) => now && change(now))}
    />
  );
}
