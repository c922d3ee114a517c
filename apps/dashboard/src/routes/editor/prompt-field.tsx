import { Button, Menu } from '@mantine/core';
import { ChevronDown } from 'lucide-react';
import { useRef } from 'react';
import { useApiQuery } from '../../api/queries.js';
import { ChoiceField, CodeField } from '../../forms/fields.js';
import { useForm } from '../../forms/form.js';
import { textAt } from '../../forms/paths.js';
import { insertInto, VariableButtons } from '../../forms/variable-buttons.js';
import { Fold } from '../../ui/fold.js';
import { Panel } from '../../ui/page.js';
import { Verbatim } from '../../ui/text.js';
import { ITEM_TRIGGERS, PULL_REQUEST_TRIGGERS, type TriggerType } from '../route-model.js';
import classes from './editor.module.css';
import { useTriggerType } from './suggestions.js';

/** Maps a variable's first word to the triggers that give it a value. Variables not listed are always offered. */
const FILLED_BY: Record<string, TriggerType[]> = {
  ticket: ITEM_TRIGGERS,
  pr: [...PULL_REQUEST_TRIGGERS, 'comment', 'manual'],
  changes: ['ticket', 'pr_event', 'pr_review_requested', 'manual'],
  comment: ['comment'],
  review: ['pr_review'],
  check: ['check_failed'],
  message: ['message'],
  payload: ['webhook'],
};

export function PromptField() {
  const { draft, readOnly } = useForm();
  const type = useTriggerType();
  const area = useRef<HTMLTextAreaElement>(null);
  const { templates = [], variables = [] } =
    useApiQuery(['prompt-templates'], (api) => api.listPromptTemplates(), { live: false }).data ?? {};
  const offered = variables.filter((name) => FILLED_BY[name.split('.')[0] ?? '']?.includes(type) ?? true);
  const named = templates.find(({ id }) => id === textAt(draft, 'execution.promptTemplate'));
  return (
    <>
      <ChoiceField<string | undefined>
        path="execution.promptTemplate"
        label="Built-in instructions"
        hint={named?.description ?? 'A route that names these gets their improvements with each upgrade.'}
        choices={[[undefined, 'None'], ...templates.map(({ id, name }): [string, string] => [id, name])]}
      />
      {named && (
        <Panel>
          <Fold title="Their text" padded>
            <Verbatim>{named.prompt}</Verbatim>
          </Fold>
        </Panel>
      )}
      <div className={classes.prompt}>
        {!readOnly && !named && (
          <Menu returnFocus={false}>
            <Menu.Target>
              <Button
                size="compact-xs"
                variant="subtle"
                color="gray"
                className={classes.starters}
                rightSection={<ChevronDown size={13} />}
              >
                Use a starter
              </Button>
            </Menu.Target>
            <Menu.Dropdown>
              {templates.map(({ id, name, description, prompt }) => (
                <Menu.Item key={id} title={description} onClick={() => insertInto(area.current, prompt, true)}>
                  {name}
                </Menu.Item>
              ))}
            </Menu.Dropdown>
          </Menu>
        )}
        <CodeField
          ref={area}
          path="execution.prompt"
          label="Prompt"
          rows={named ? 4 : 12}
          placeholder={
            named
              ? 'Anything more to say. It is put before the built-in instructions.'
              : 'What the agent should do. Click a variable to insert it.'
          }
        />
        <VariableButtons area={area} names={offered} />
      </div>
    </>
  );
}
