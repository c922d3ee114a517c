import { Text } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { CircleAlert, TriangleAlert } from 'lucide-react';
import type { ProblemDto, WorkflowInput } from '#sdk';
import { useApiQuery } from '../../api/queries.js';
import { EditorPage, TYPING_PAUSE_MS, type EditorProps } from '../../forms/editor-page.js';
import { CheckField, Fields, FormSection, FormSections, TextField } from '../../forms/fields.js';
import { valueAt } from '../../forms/paths.js';
import { Panel, Section } from '../../ui/page.js';
import type { StatusStyle } from '../../ui/status.js';
import { StepDiagram } from '../picture/picture.js';
import { stepsOf } from '../steps.js';
import { WORKFLOWS_PAGE } from '../workflow-model.js';
import { StepList } from './step-list.js';
import { TriggerFields } from './trigger-fields.js';

const INVALID: StatusStyle = { label: 'Needs mending', tone: 'bad', icon: CircleAlert };
const WARNING: StatusStyle = { label: 'Warning', tone: 'attention', icon: TriangleAlert };

function isFilledIn(draft: WorkflowInput, path: string): boolean {
  const [, index, field] = /^steps\[(\d+)\](?:\.(\w+))?/.exec(path) ?? [];
  if (index) return !field || valueAt(stepsOf(draft)[Number(index)], field) !== undefined;
  return path === 'steps' ? stepsOf(draft).length > 0 : !path || valueAt(draft, path) !== undefined;
}

function WorkflowFields({ isNew }: { isNew: boolean }) {
  return (
    <FormSections>
      <Fields>
        <TextField path="name" label="Name" placeholder="Such as Fix, test, release" />
        {isNew && (
          <TextField code path="id" label="Id" placeholder="Made for you" hint="Routes and the CLI know it by this." />
        )}
        <TextField path="description" label="Description" placeholder="Optional" />
        <CheckField byDefault path="enabled" label="Enabled" />
      </Fields>
      <FormSection title="What starts it" description="A person or a route can start any workflow.">
        <TriggerFields />
      </FormSection>
      <Section title="Steps">
        <StepList />
      </Section>
    </FormSections>
  );
}

export function WorkflowEditor({ isNew = false, ...props }: EditorProps<WorkflowInput> & { isNew?: boolean }) {
  const { draft } = props;
  const [body] = useDebouncedValue(draft, TYPING_PAUSE_MS);
  const check = useApiQuery(['workflow-check', body], (api) => api.checkWorkflow({ body }), { keepPrevious: true });
  const { problems = [], warnings = [] } = check.data ?? {};
  const steps = stepsOf(draft);
  const marks = steps.map((_, index) => {
    const isHere = ({ path }: ProblemDto) => path.startsWith(`steps[${index}]`);
    return { status: problems.some(isHere) ? INVALID : warnings.some(isHere) ? WARNING : undefined };
  });
  const picture = (
    <Section title="Picture">
      <Panel padded>
        {steps.length ? (
          <StepDiagram steps={steps} marks={marks} />
        ) : (
          <Text c="dimmed">Add a step to see it here.</Text>
        )}
      </Panel>
    </Section>
  );
  return (
    <EditorPage
      {...props}
      what="workflow"
      parent={WORKFLOWS_PAGE}
      liveProblems={problems}
      warnings={warnings}
      isFilledIn={(path) => isFilledIn(draft, path)}
      fields={<WorkflowFields isNew={isNew} />}
      aside={picture}
    />
  );
}
