import type { PullRequestDto } from '#sdk';
import { CheckField, ChoiceField, FieldRow, NumberField, TagsField, TextField } from '../forms/fields.js';
import { useForm } from '../forms/form.js';
import { valueAt } from '../forms/paths.js';

const FOLLOW = 'execution.follow';

export const MERGE_POLICIES: Record<PullRequestDto['merge'], string> = {
  never: 'Left to a person',
  approved: 'Once approved and green',
  green: 'Once green',
};

/** Edits a route's `execution.follow`. `states` are those that the route's items can be in. */
export function FollowFields({ states }: { states: string[] }) {
  const { draft } = useForm();
  const follow = valueAt(draft, FOLLOW);
  const never = valueAt(draft, `${FOLLOW}.merge`) === 'never' ? 'never' : undefined;
  return (
    <>
      <CheckField
        path={FOLLOW}
        label="Follow the pull request until it is merged or closed"
        hint="Failed checks, review comments and conflicts go back to the agent."
        values={[follow ?? {}, undefined]}
      />
      {follow !== undefined && (
        <>
          <FieldRow>
            <ChoiceField
              path={`${FOLLOW}.merge`}
              label="Merge"
              choices={[
                [never, MERGE_POLICIES.never],
                ['approved', MERGE_POLICIES.approved],
                ['green', MERGE_POLICIES.green],
              ]}
            />
            <ChoiceField
              path={`${FOLLOW}.mergeMethod`}
              label="Merge method"
              choices={[
                [undefined, 'The first that is allowed'],
                ['merge', 'Merge commit'],
                ['squash', 'Squash'],
                ['rebase', 'Rebase'],
              ]}
            />
          </FieldRow>
          <FieldRow>
            <NumberField
              path={`${FOLLOW}.maxRounds`}
              label="Repair rounds"
              placeholder="6"
              hint="Then a person is asked."
            />
            <NumberField
              path={`${FOLLOW}.settleSeconds`}
              label="Quiet time"
              unit="seconds"
              placeholder="30"
              hint="Before a round or a merge."
            />
          </FieldRow>
          <FieldRow>
            <TagsField path={`${FOLLOW}.waitFor`} label="Wait for reviews by" placeholder="Nobody" />
            <NumberField
              path={`${FOLLOW}.waitForSeconds`}
              label="Wait for them at most"
              unit="seconds"
              placeholder="1800"
            />
          </FieldRow>
          <NumberField
            path={`${FOLLOW}.rerunSeconds`}
            label="Wait for CI to run a failed check again"
            unit="seconds"
            placeholder="120"
            hint="Where Parallax cannot run it again itself."
          />
          <TextField
            path={`${FOLLOW}.mergedState`}
            label="The item's state after the merge"
            placeholder="Closed or done"
            suggestions={states}
          />
        </>
      )}
    </>
  );
}
