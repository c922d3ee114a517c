import { Text } from '@mantine/core';
import { useState } from 'react';
import type { WorkflowInput, WorkflowTemplateDto } from '#sdk';
import { usePromptAgents, useWorkflowCatalog, useWorkflows } from '../../api/lists.js';
import { PickField } from '../../forms/fields.js';
import { FormDialog } from '../../forms/form-dialog.js';
import { throwIfProblems } from '../../forms/form.js';
import { useNewDocument } from '../../forms/use-new-document.js';
import { Gallery } from '../../ui/gallery.js';
import { pathTo } from '../../ui/links.js';
import { Page } from '../../ui/page.js';
import { unusedName } from '../steps.js';
import { WORKFLOWS_PAGE } from '../workflow-model.js';
import { WorkflowEditor } from './workflow-editor.js';

export function NewWorkflowScreen() {
  const { start, editor } = useNewDocument('workflow', async (api, body: WorkflowInput) => {
    // Version 0 keeps the new workflow from replacing one that has its id.
    const { workflow } = await api.saveWorkflow({ body, query: { version: 0 } });
    return pathTo.workflow(workflow.id);
  });
  return editor ? <WorkflowEditor isNew {...editor} /> : <TemplateGallery onStart={start} />;
}

type Answers = Record<string, string>;

const BLANK = { trigger: { type: 'manual' }, steps: [] } as unknown as WorkflowInput;
const NO_ANSWERS: Answers = {};

function filled({ workflow, placeholders }: WorkflowTemplateDto, answers: Answers): WorkflowInput {
  throwIfProblems(placeholders.flatMap(({ token }) => (answers[token] ? [] : { path: token, message: 'is required' })));
  return JSON.parse(JSON.stringify(workflow), (_key, value: unknown) =>
    typeof value === 'string' ? value.replace(/<[A-Z_]+>/g, (token) => answers[token] ?? token) : value,
  ) as WorkflowInput;
}

function TemplateGallery({ onStart }: { onStart: (draft: WorkflowInput) => void }) {
  const [chosen, setChosen] = useState<WorkflowTemplateDto>();
  const profiles = usePromptAgents().map(({ profile }) => profile);
  const ids = useWorkflows().data?.map(({ id }) => id) ?? [];
  return (
    <Page title="New workflow" parent={WORKFLOWS_PAGE}>
      <Gallery
        query={useWorkflowCatalog()}
        footnoteOf={({ workflow }) => workflow.steps.map(({ name }) => name).join(' → ')}
        onChoose={setChosen}
        blank={{
          summary: 'An empty workflow, for agents, commands, gates and notes in any order.',
          footnote: 'Any steps',
          onClick: () => onStart(BLANK),
        }}
      />
      {chosen && (
        <FormDialog
          title={chosen.name}
          verb="Continue"
          initial={NO_ANSWERS}
          submit={(_api, answers) => Promise.resolve({ ...filled(chosen, answers), id: unusedName(ids, chosen.id) })}
          onSuccess={onStart}
          onClose={() => setChosen(undefined)}
        >
          <Text c="dimmed">{chosen.summary}</Text>
          {chosen.placeholders.map(({ token, label, hint }) => (
            <PickField
              key={token}
              path={token}
              label={label}
              hint={hint}
              placeholder="Pick one, or type a new name"
              names={profiles}
            />
          ))}
        </FormDialog>
      )}
    </Page>
  );
}
