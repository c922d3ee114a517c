import { Copy, Pause, Play, Trash2 } from 'lucide-react';
import { useNavigate } from 'react-router';
import type { WorkflowDto, WorkflowStartDto } from '#sdk';
import { describeResume } from '#wording';
import { usePauses } from '../api/lists.js';
import { CodeField, TextField } from '../forms/fields.js';
import { FormDialogButton } from '../forms/form-dialog.js';
import type { WriteButtonProps } from '../ui/action-button.js';
import { quoted } from '../ui/format.js';
import { pathTo } from '../ui/links.js';
import { useNavigateIfStillHere } from '../ui/redirect.js';
import { RowMenu } from '../ui/row-menu.js';

const NO_INPUT: WorkflowStartDto = {};

export function StartButton({ workflow, ...props }: { workflow: WorkflowDto } & WriteButtonProps) {
  const { id, paused, definition } = workflow;
  const navigate = useNavigateIfStillHere();
  const unavailable = (paused || !definition.enabled) && {
    disabled: true,
    title: `It is ${paused ? 'paused' : 'disabled'}.`,
  };
  return (
    <FormDialogButton
      button={{
        needs: 'member',
        'aria-label': `Start ${definition.name}`,
        children: 'Start',
        ...props,
        ...unavailable,
      }}
      title={`Start “${definition.name}”`}
      verb="Start workflow"
      initial={NO_INPUT}
      draftName={`start of workflow ${id}`}
      survivesReload
      submit={(api, body) => api.startWorkflow({ path: { id }, body })}
      onSuccess={({ workflowRun }) => navigate(pathTo.workflowRun(workflowRun.id))}
    >
      <CodeField path="input" label="Input" rows={7} placeholder="What its steps get as {{input}}" />
      <TextField path="title" label="Title" placeholder="The input's first line" />
    </FormDialogButton>
  );
}

export function WorkflowMenu({ workflow, onDeleted }: { workflow: WorkflowDto; onDeleted?: () => void }) {
  const navigate = useNavigate();
  const { id, ...definition } = workflow.definition;
  const path = { id: workflow.id };
  const name = quoted(definition.name);
  const pauses = usePauses().data ?? [];
  const copy = { ...definition, name: `${definition.name} (copy)` };
  return (
    <RowMenu
      of={definition.name}
      entries={[
        workflow.paused
          ? {
              label: 'Resume',
              needs: 'member',
              icon: Play,
              act: (api) => api.resumeWorkflow({ path }),
              done: describeResume(name, { pauses }),
            }
          : {
              label: 'Pause',
              needs: 'member',
              icon: Pause,
              act: (api) => api.pauseWorkflow({ path }),
              done: `Paused ${name}. Its runs in flight go on.`,
            },
        {
          label: 'Duplicate',
          needs: 'admin',
          icon: Copy,
          open: () => void navigate(pathTo.newWorkflow(), { state: { copy } }),
        },
        workflow.managedBy !== 'config' && {
          label: 'Delete',
          needs: 'admin',
          icon: Trash2,
          act: (api) => api.deleteWorkflow({ path }),
          done: `Deleted ${name}.`,
          onSuccess: onDeleted,
          confirmation: {
            title: `Delete “${definition.name}”?`,
            body: 'Its runs in flight go on, and past ones stay. The work of a route that names it will wait. This cannot be undone.',
            verb: 'Delete workflow',
            danger: true,
          },
        },
      ]}
    />
  );
}
