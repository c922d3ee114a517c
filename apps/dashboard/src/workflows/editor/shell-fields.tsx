import { Button, CloseButton, Group, TextInput } from '@mantine/core';
import { useState } from 'react';
import { takesPrompts, useAgents, useRunners } from '../../api/lists.js';
import { CodeField, FieldRow, NumberField, PickField } from '../../forms/fields.js';
import { GroupMessages, useForm } from '../../forms/form.js';
import { isRecord, textAt, valueAt } from '../../forms/paths.js';
import { ACTS } from '../../ui/click-guard.js';
import classes from './editor.module.css';
import { TemplateField, type ResultVariables } from './template-field.js';

function NewInput({ taken }: { taken: string[] }) {
  const { set } = useForm();
  const [name, setName] = useState('');
  const isUsable = !!name && !taken.includes(name);
  const add = () => isUsable && (set(['inputs', name], ''), setName(''));
  return (
    <Group gap={8}>
      <TextInput
        size="xs"
        aria-label="Name of a new input"
        placeholder="Such as BRANCH"
        value={name}
        onChange={({ target }) => setName(target.value.toUpperCase().replace(/\W/g, '_'))}
        onBlur={add}
        onKeyDown={(event) => event.key === 'Enter' && (event.preventDefault(), add())}
      />
      <Button size="xs" variant="default" disabled={!isUsable} onClick={add}>
        Add an input
      </Button>
    </Group>
  );
}

export function ShellFields({ results }: { results: ResultVariables }) {
  const { draft, set, readOnly } = useForm();
  const runners = useRunners().data ?? [];
  const shells = useAgents().data?.filter((agent) => !takesPrompts(agent)) ?? [];
  const runner = textAt(draft, 'runner');
  const offered = runners.filter(({ id, name }) => runner === name || runner === id).flatMap(({ agents }) => agents);
  const inputs = valueAt(draft, 'inputs');
  const names = isRecord(inputs) ? Object.keys(inputs) : [];
  return (
    <>
      <FieldRow>
        <PickField path="runner" label="Runner" placeholder="Pick a runner" names={runners.map(({ name }) => name)} />
        <PickField
          clearable
          path="agent"
          label="Its shell agent"
          placeholder="Its only one"
          names={shells.map(({ profile }) => profile).filter((profile) => offered.includes(profile))}
        />
        <NumberField path="timeoutSeconds" label="Time limit" unit="seconds" placeholder="600" />
      </FieldRow>
      <CodeField
        path="command"
        label="Command"
        rows={2}
        placeholder="npm test"
        hint={'It takes no variables. Add an input, and read it as "$INPUT_NAME".'}
      />
      {names.map((name) => (
        <div key={name} className={classes.input}>
          <TemplateField keepEmpty path={['inputs', name]} label={`$INPUT_${name}`} rows={1} results={results} />
          {!readOnly && (
            <CloseButton
              {...ACTS}
              size="sm"
              aria-label={`Remove the input ${name}`}
              onClick={() => set(['inputs', name], undefined)}
            />
          )}
        </div>
      ))}
      <GroupMessages path="inputs" />
      {!readOnly && <NewInput taken={names} />}
    </>
  );
}
