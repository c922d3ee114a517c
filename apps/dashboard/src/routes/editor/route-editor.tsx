import type { RouteInput } from '#sdk';
import { EditorPage, type EditorProps } from '../../forms/editor-page.js';
import {
  CheckField,
  ChoiceField,
  FieldRow,
  Fields,
  FormSection,
  FormSections,
  NumberField,
  TextField,
} from '../../forms/fields.js';
import { useForm } from '../../forms/form.js';
import { differences, textAt, valueAt } from '../../forms/paths.js';
import { FollowFields } from '../../pull-requests/follow-fields.js';
import { Section } from '../../ui/page.js';
import { LeftoverTerms, TermsFields } from '../../verification/terms-fields.js';
import { Backtest } from '../preview/backtest.js';
import { RoutePreview } from '../preview/route-preview.js';
import { usePreview } from '../preview/use-preview.js';
import { ITEM_TRIGGERS } from '../route-model.js';
import { AgentFields } from './agent-fields.js';
import classes from './editor.module.css';
import { MatchFields } from './match-fields.js';
import { OutcomeFields } from './outcome-fields.js';
import { PromptField } from './prompt-field.js';
import { useDraftSuggestions, useTriggerType } from './suggestions.js';
import { TriggerFields } from './trigger-fields.js';

export function RouteEditor(props: EditorProps<RouteInput>) {
  const { draft } = props;
  const preview = usePreview(draft);
  const { problems = [], warnings } = preview.query.data ?? {};
  const aside = (
    <>
      <RoutePreview preview={preview} />
      <Backtest draft={draft} disabled={problems.length > 0} />
    </>
  );
  return (
    <EditorPage
      {...props}
      what="route"
      parent={{ label: 'Routes', to: '/routes' }}
      liveProblems={problems}
      warnings={warnings}
      isFilledIn={(path) => path !== 'target.agentRef' && valueAt(draft, path.replace(/\[.*/, '')) !== undefined}
      fields={<RouteFields />}
      aside={aside}
    />
  );
}

function GuardFields() {
  return (
    <>
      <FieldRow>
        <ChoiceField
          path="guard.refire"
          label="Fire"
          placeholder="As is usual for the trigger"
          choices={[
            ['once', 'Once for each item'],
            ['per-change', 'At each change'],
            ['while-matched', 'Each time it starts to match'],
          ]}
        />
        <ChoiceField
          path="guard.trust"
          label="Who may fire it"
          choices={[
            [
              valueAt(useForm().draft, 'guard.trust') === 'collaborators' ? 'collaborators' : undefined,
              'Collaborators',
            ],
            ['anyone', 'Anyone, strangers too'],
          ]}
        />
      </FieldRow>
      <CheckField byDefault path="guard.markers" label="Show progress with parallax:* labels" />
      <CheckField path="execution.requireApproval" label="Hold each request until a person releases it" />
      <CheckField path="execution.requireRepository" label="Match only open items with a known repository" />
    </>
  );
}

function RouteFields() {
  const { draft } = useForm();
  const { states } = useDraftSuggestions();
  const isOnItem = ITEM_TRIGGERS.includes(useTriggerType());
  const canFollow = isOnItem && !textAt(draft, 'target.workflowId');
  const hasOutcome = isOnItem || differences({}, valueAt(draft, 'outcome')).length > 0;
  return (
    <FormSections>
      <Fields>
        <div className={classes.identity}>
          <TextField path="name" label="Name" placeholder="Such as Triage new bugs" />
          <NumberField path="priority" label="Priority" placeholder="0" hint="The larger wins." />
        </div>
        <CheckField byDefault path="enabled" label="Enabled" />
      </Fields>
      <FormSection title="When" description="Every condition must hold.">
        <TriggerFields />
        <MatchFields />
      </FormSection>
      <FormSection title="Run">
        <AgentFields />
        <PromptField />
        <FieldRow>
          <NumberField path="execution.timeoutSeconds" label="Time limit" unit="seconds" placeholder="1800" />
          <NumberField
            path="execution.approvalTimeoutSeconds"
            label="Wait for an answer"
            unit="seconds"
            placeholder="3600"
          />
          <TextField path="execution.modelOverride" label="Model" placeholder="The agent's own" />
        </FieldRow>
        <CheckField
          path="execution.session"
          label="Continue the agent's last session on the item"
          values={['item', undefined]}
        />
      </FormSection>
      {textAt(draft, 'target.workflowId') ? (
        <LeftoverTerms />
      ) : (
        <Section title="Verify" description="What the work must pass, where it is done, and what it may use.">
          <TermsFields />
        </Section>
      )}
      {(canFollow || valueAt(draft, 'execution.follow') !== undefined) && (
        <FormSection title="Follow" description="What happens once the work has a pull request.">
          <FollowFields states={states} />
        </FormSection>
      )}
      <FormSection title="Guard" description="What keeps it from running twice, or for the wrong person.">
        <GuardFields />
      </FormSection>
      {hasOutcome && (
        <>
          <FormSection title="After a success">
            <OutcomeFields at="outcome" />
          </FormSection>
          <FormSection title="After a failure">
            <OutcomeFields at="outcome.onFailure" />
          </FormSection>
        </>
      )}
    </FormSections>
  );
}
