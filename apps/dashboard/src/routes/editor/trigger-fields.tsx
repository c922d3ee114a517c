import { TRIGGER_NAMES } from '#wording';
import { useProjectsAndBoard } from '../../api/lists.js';
import { ChoiceField, FieldRow, NumberField, TagsField } from '../../forms/fields.js';
import { GroupMessages, useForm } from '../../forms/form.js';
import { valueAt } from '../../forms/paths.js';
import { useTriggerType } from './suggestions.js';

/** Each of these triggers is a separate occurrence, so a route usually fires for every one. */
const PER_CHANGE_TRIGGERS = ['comment', 'pr_review', 'check_failed', 'schedule', 'webhook', 'message'];

const usualRefire = (type: string) => (PER_CHANGE_TRIGGERS.includes(type) ? 'per-change' : 'once');

export function TriggerFields() {
  const { draft, set } = useForm();
  const type = useTriggerType();
  const projects = useProjectsAndBoard();
  const onTypeChosen = (chosen: string) => {
    if (chosen === type) return;
    set('trigger.everyMinutes', chosen === 'schedule' ? 60 : undefined);
    // The refire rule follows the trigger only while it is the default. One that the person chose stays.
    if (valueAt(draft, 'guard.refire') === usualRefire(type)) set('guard.refire', usualRefire(chosen));
  };
  // A provider would shut out the projects of any other, so it is stated only while they all share one.
  const onProjectsChosen = (ids: string[]) => {
    const providers = new Set(ids.map((chosen) => projects.find(({ id }) => id === chosen)?.provider));
    set('trigger.provider', providers.size === 1 ? [...providers][0] : undefined);
  };
  return (
    <>
      <FieldRow>
        <TagsField
          takesText
          prefersSuggestions
          path="trigger.projectId"
          label="Projects"
          placeholder="Pick one or more"
          suggestions={projects.map(({ id }) => id)}
          onNames={onProjectsChosen}
        />
        <ChoiceField
          path="trigger.type"
          label="Trigger"
          choices={Object.entries(TRIGGER_NAMES)}
          onChoose={onTypeChosen}
        />
        {(type === 'schedule' || valueAt(draft, 'trigger.everyMinutes') !== undefined) && (
          <NumberField path="trigger.everyMinutes" label="Every" unit="minutes" />
        )}
      </FieldRow>
      <GroupMessages path="trigger.provider" />
    </>
  );
}
