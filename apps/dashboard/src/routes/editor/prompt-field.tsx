import { Button, Menu } from '@mantine/core';
import { ChevronDown } from 'lucide-react';
import { useRef } from 'react';
import { useApiQuery } from '../../api/queries.js';
import { CodeField } from '../../forms/fields.js';
import { useForm } from '../../forms/form.js';
import { insertInto, VariableButtons } from '../../forms/variable-buttons.js';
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
  const { readOnly } = useForm();
  const type = useTriggerType();
  const area = useRef<HTMLTextAreaElement>(null);
  const { templates = [], variables = [] } =
    useApiQuery(['prompt-templates'], (api) => api.listPromptTemplates(), { live: false }).data ?? {};
  const offered = variables.filter((name) => FILLED_BY[name.split('.')[0] ?? '']?.includes(type) ?? true);
  return (
    <div className={classes.prompt}>
      {!readOnly && (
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
        rows={12}
        placeholder="What the agent should do. Click a variable to insert it."
      />
      <VariableButtons area={area} names={offered} />
    </div>
  );
}
