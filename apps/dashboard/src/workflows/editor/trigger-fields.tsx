import { useAgentNames, useProjects, useWorkflowCatalog } from '../../api/lists.js';
import { ChoiceField, FieldRow, NumberField, PickField } from '../../forms/fields.js';
import { useForm } from '../../forms/form.js';
import { textAt } from '../../forms/paths.js';

export function TriggerFields() {
  const { draft, set } = useForm();
  const type = textAt(draft, 'trigger.type');
  const events = useWorkflowCatalog().data?.events ?? [];
  const projects = useProjects().data?.map(({ id }) => id) ?? [];
  const agents = useAgentNames();
  // The server refuses the fields of another trigger type, so choosing a type replaces the whole trigger.
  const onTypeChosen = (chosen: string | undefined) => {
    if (chosen !== type) set('trigger', chosen && { type: chosen, ...(chosen === 'schedule' && { everyMinutes: 60 }) });
  };
  return (
    <>
      <FieldRow>
        <ChoiceField
          path="trigger.type"
          label="Trigger"
          choices={[
            [type ? 'manual' : undefined, 'Only a person or a route'],
            ['schedule', 'A schedule'],
            ['event', 'An event'],
          ]}
          onChoose={onTypeChosen}
        />
        {type === 'schedule' && (
          <NumberField
            path="trigger.everyMinutes"
            label="Every"
            unit="minutes"
            hint="The first run starts as soon as it is saved."
          />
        )}
        {type === 'event' && (
          <PickField
            path="trigger.event"
            label="Event"
            placeholder="Pick an event"
            names={events}
            hint="It also starts once for the newest earlier one."
          />
        )}
      </FieldRow>
      {type === 'event' && (
        <FieldRow>
          <PickField clearable path="trigger.projectId" label="Of the project" placeholder="Any" names={projects} />
          <PickField clearable path="trigger.actor" label="By the agent or person" placeholder="Any" names={agents} />
        </FieldRow>
      )}
    </>
  );
}
