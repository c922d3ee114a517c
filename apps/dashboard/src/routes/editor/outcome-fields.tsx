import { CheckField, ChoiceField, FieldRow, TagsField, TextField } from '../../forms/fields.js';
import { GroupMessages, useForm } from '../../forms/form.js';
import { valueAt } from '../../forms/paths.js';
import { useDraftSuggestions } from './suggestions.js';

/** Edits what is written to the item after a run. `at` selects the outcome of a success or of a failure. */
export function OutcomeFields({ at }: { at: 'outcome' | 'outcome.onFailure' }) {
  const { draft } = useForm();
  const { labels, states, people } = useDraftSuggestions();
  const comments: [string | undefined, string][] = [
    [undefined, at === 'outcome' ? 'Do not comment' : 'As after a success'],
    ['ticket', 'On the issue'],
    ['pr', 'On the pull request'],
    ['none', 'Never'],
  ];
  return (
    <>
      <FieldRow>
        <TagsField path={`${at}.labels.add`} label="Add labels" placeholder="None" suggestions={labels} />
        <TagsField path={`${at}.labels.remove`} label="Remove labels" placeholder="None" suggestions={labels} />
      </FieldRow>
      <FieldRow>
        <ChoiceField
          path={`${at}.postComment.target`}
          label={at === 'outcome' ? 'Post the summary' : 'Post the error'}
          choices={comments}
        />
        <TextField path={`${at}.state`} label="Set the state" placeholder="Unchanged" suggestions={states} />
        <TextField
          path={`${at}.assignee`}
          label="Assign to"
          placeholder="Unchanged"
          suggestions={people}
          disabled={valueAt(draft, `${at}.assignee`) === null}
        />
      </FieldRow>
      <CheckField path={`${at}.assignee`} label="Clear the assignee" values={[null, undefined]} />
      <GroupMessages path={`${at}.postComment`} />
      <GroupMessages path={`${at}.labels`} />
    </>
  );
}
