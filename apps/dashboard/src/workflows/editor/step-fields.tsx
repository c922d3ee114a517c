import { usePeople, usePromptAgents } from '../../api/lists.js';
import { CheckField, FieldRow, NumberField, PickField, TagsField, TextField } from '../../forms/fields.js';
import { GroupMessages, useForm } from '../../forms/form.js';
import { textAt, valueAt } from '../../forms/paths.js';
import { TermsFields } from '../../verification/terms-fields.js';
import { DEFAULT_MAX_LOOPS, nameOf, resultVariables } from '../steps.js';
import { ShellFields } from './shell-fields.js';
import { TemplateField, type ResultVariables } from './template-field.js';

function GateFields({ results }: { results: ResultVariables }) {
  const people = usePeople().data ?? [];
  return (
    <>
      <TemplateField
        path="message"
        label="Message"
        rows={4}
        placeholder="What the person is asked. Markdown."
        results={results}
      />
      <TagsField
        prefersSuggestions
        path="approvers"
        label="Approvers"
        hint="Their email addresses. With none, any member or admin may answer."
        suggestions={people.filter(({ role }) => role !== 'viewer').map(({ email }) => email)}
      />
      <CheckField
        path="excludeRequester"
        label="Whoever asked for the work may not answer"
        values={[true, undefined]}
      />
    </>
  );
}

function AgentFields({ results }: { results: ResultVariables }) {
  const agents = usePromptAgents();
  return (
    <>
      <FieldRow>
        <PickField
          path="agent"
          label="Agent"
          placeholder="Pick an agent"
          names={agents.map(({ profile }) => profile)}
        />
        <NumberField path="timeoutSeconds" label="Time limit" unit="seconds" placeholder="1800" />
      </FieldRow>
      <TemplateField path="prompt" label="Prompt" rows={6} placeholder="What the agent should do" results={results} />
      <CheckField path="wait" label="Wait for its run, and fail if that fails" />
      <TextField code path="passIf" label="Pass only if its summary matches" placeholder="Optional, such as ^PASS" />
      <TermsFields />
    </>
  );
}

function LoopFields({ earlier }: { earlier: string[] }) {
  const { draft, set } = useForm();
  const isLooping = valueAt(draft, 'onFail') !== undefined || valueAt(draft, 'maxLoops') !== undefined;
  if (!earlier.length && !isLooping) return null;
  return (
    <FieldRow>
      <PickField
        clearable
        path="onFail"
        label="On failure, go back to"
        placeholder="Nowhere: the run fails"
        names={earlier}
        onPick={(target) => target || set('maxLoops', undefined)}
      />
      {isLooping && (
        <NumberField path="maxLoops" label="At most" unit="times" placeholder={String(DEFAULT_MAX_LOOPS)} />
      )}
    </FieldRow>
  );
}

/** Shows the fields of the step's type. Their paths are relative to the step. */
export function StepFields({ steps, index }: { steps: unknown[]; index: number }) {
  const type = textAt(steps[index], 'type');
  const byStep = resultVariables(steps, index);
  const nearest = byStep.slice(Math.max(0, index - 4), index);
  const results = { all: byStep.flat(), usual: nearest.flatMap((variables) => variables.slice(0, 1)) };
  return (
    <>
      <GroupMessages path="type" />
      {type === 'agent' && <AgentFields results={results} />}
      {type === 'shell' && <ShellFields results={results} />}
      {type === 'note' && <TemplateField path="text" label="Line to record" rows={2} results={results} />}
      {type === 'gate' ? <GateFields results={results} /> : <LoopFields earlier={steps.slice(0, index).map(nameOf)} />}
    </>
  );
}
