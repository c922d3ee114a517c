import { ActionIcon, Button, Menu, Select, Text, TextInput } from '@mantine/core';
import { Plus, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { ChoiceField, TagsField, TextField } from '../../forms/fields.js';
import { GroupMessages, useForm } from '../../forms/form.js';
import { isRecord, valueAt } from '../../forms/paths.js';
import { ACTS } from '../../ui/click-guard.js';
import { CLAUSES, OPERATORS, type Clause } from './clauses.js';
import classes from './editor.module.css';
import { useDraftSuggestions, useTriggerType } from './suggestions.js';

const BLANK: Record<Clause['kind'], unknown> = { names: [], payload: [], pattern: '', command: '', draft: false };

/** Returns the path for another row of this clause, or undefined if all its paths are in use. */
function freePath(draft: object, name: string, { kind }: Clause): string[] | undefined {
  const base = kind === 'payload' ? ['match', name, ''] : ['match', name];
  const paths = Array.isArray(BLANK[kind]) ? Object.keys(OPERATORS).map((operator) => [...base, operator]) : [base];
  return paths.find((path) => valueAt(draft, path) === undefined);
}

export function MatchFields() {
  const { draft, set, readOnly } = useForm();
  const type = useTriggerType();
  const clauses = Object.entries(CLAUSES);
  const used = clauses.filter(([name]) => valueAt(draft, ['match', name]) !== undefined);
  const offered = clauses.flatMap(([name, clause]) => {
    const path = clause.triggers.includes(type) && freePath(draft, name, clause);
    return path ? [{ ...clause, path }] : [];
  });
  return (
    <div className={classes.clauses}>
      {used.map(([name, clause]) => (
        <ClauseRows key={name} name={name} clause={clause} />
      ))}
      {!used.length && <Text c="dimmed">No conditions, so every such event matches.</Text>}
      {!readOnly && offered.length > 0 && (
        <Menu position="bottom-start">
          <Menu.Target>
            <Button size="xs" variant="default" leftSection={<Plus size={13} />} className={classes.add}>
              Add condition
            </Button>
          </Menu.Target>
          <Menu.Dropdown>
            {offered.map(({ label, kind, path }) => (
              <Menu.Item key={label} onClick={() => set(path, BLANK[kind])}>
                {label}
              </Menu.Item>
            ))}
          </Menu.Dropdown>
        </Menu>
      )}
    </div>
  );
}

interface RowProps {
  path: string[];
  label: string;
  subject?: ReactNode;
  verb: ReactNode;
  children: ReactNode;
}

function Row({ path, label, subject = label, verb, children }: RowProps) {
  const { set, readOnly } = useForm();
  return (
    <div className={classes.clause}>
      <div className={classes.subject}>{subject}</div>
      <div className={classes.verb}>{verb}</div>
      <div className={classes.object}>{children}</div>
      {!readOnly && (
        <ActionIcon
          {...ACTS}
          className={classes.remove}
          aria-label={`Remove the condition ${label}`}
          onClick={() => set(path, undefined)}
        >
          <X size={14} />
        </ActionIcon>
      )}
    </div>
  );
}

/** A row for each of the clause's operators. */
function NamesRows({ path, clause, subject }: { path: string[]; clause: Clause; subject?: ReactNode }) {
  const { draft, set, readOnly } = useForm();
  const suggestions = useDraftSuggestions();
  const listOf = (operator: string) => valueAt(draft, [...path, operator]);
  const operators = Object.entries(OPERATORS).map(([value, label]) => ({ value, label }));
  const used = operators.filter(({ value }) => listOf(value) !== undefined);
  const move = (from: string, to: string | null) => {
    if (!to || to === from) return;
    set([...path, to], listOf(from));
    set([...path, from], undefined);
  };
  return (
    <>
      {used.map(({ value: operator, label: words }) => {
        const label = `${clause.label} ${words}`;
        const offered = operators.filter(({ value }) => value === operator || listOf(value) === undefined);
        const verb = (
          <Select
            aria-label={`${label}: operator`}
            allowDeselect={false}
            readOnly={readOnly}
            data={offered}
            value={operator}
            onChange={(to) => move(operator, to)}
          />
        );
        return (
          <Row key={operator} path={[...path, operator]} label={label} subject={subject ?? clause.label} verb={verb}>
            <TagsField
              hideLabel
              keepEmpty
              path={[...path, operator]}
              label={label}
              placeholder={clause.example ? `Such as ${clause.example}` : 'While empty, it asks nothing'}
              suggestions={clause.suggest && suggestions[clause.suggest]}
            />
          </Row>
        );
      })}
      <GroupMessages path={path} />
    </>
  );
}

function PayloadRows({ path, clause }: { path: string[]; clause: Clause }) {
  const { draft, set, readOnly } = useForm();
  const value = valueAt(draft, path);
  const entries = Object.entries(isRecord(value) ? value : {});
  const rename = (from: string, to: string) => {
    // Taking another row's name would merge the two, and lose one.
    if (entries.some(([field]) => field === to)) return;
    set(path, Object.fromEntries(entries.map(([field, names]) => [field === from ? to : field, names])));
  };
  return entries.map(([field], index) => (
    <NamesRows
      key={index}
      path={[...path, field]}
      clause={clause}
      subject={
        <TextInput
          aria-label="Dotted path in the payload"
          placeholder="alert.level"
          readOnly={readOnly}
          value={field}
          onChange={({ target }) => rename(field, target.value)}
        />
      }
    />
  ));
}

function ClauseRows({ name, clause }: { name: string; clause: Clause }) {
  const path = ['match', name];
  const { kind, label } = clause;
  if (kind === 'names') return <NamesRows path={path} clause={clause} />;
  if (kind === 'payload') return <PayloadRows path={path} clause={clause} />;
  return (
    <Row path={path} label={label} verb={<span>{kind === 'pattern' ? 'matches' : 'is'}</span>}>
      {kind === 'draft' ? (
        <ChoiceField
          hideLabel
          path={path}
          label={label}
          choices={[
            [false, 'No, ready for review'],
            [true, 'Yes, a draft'],
          ]}
        />
      ) : (
        <TextField
          hideLabel
          code
          keepEmpty
          path={path}
          label={label}
          placeholder={kind === 'pattern' ? 'A regular expression' : '/review'}
        />
      )}
    </Row>
  );
}
