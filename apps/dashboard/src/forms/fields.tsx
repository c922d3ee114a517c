import {
  Autocomplete,
  Checkbox,
  NumberInput,
  PasswordInput,
  Select,
  TagsInput,
  Textarea,
  TextInput,
} from '@mantine/core';
import { useState, type ReactNode, type Ref } from 'react';
import { Panel, Section } from '../ui/page.js';
import { useField } from './form.js';
import classes from './form.module.css';
import type { Path } from './paths.js';

interface FieldProps {
  path: Path;
  label: string;
  /** The label is only read aloud, as in a row that already names the field. */
  hideLabel?: boolean;
  hint?: ReactNode;
  placeholder?: string;
  disabled?: boolean;
  /** An emptied field stays in the document, instead of being left out. */
  keepEmpty?: boolean;
}

const PART_ORDER: ('label' | 'input' | 'error' | 'description')[] = ['label', 'input', 'error', 'description'];

/** The document may come from the YAML view, so a value can be of any type. */
const asText = (value: unknown) => (typeof value === 'string' || typeof value === 'number' ? String(value) : '');

function useInput({ path, label, hideLabel, hint, placeholder, disabled, keepEmpty }: FieldProps) {
  const { value, set, readOnly, error, warning } = useField(path);
  const description = warning ? <span className={classes.warning}>{warning}</span> : hint;
  const input = {
    ...(hideLabel ? { 'aria-label': label } : { label }),
    placeholder,
    disabled,
    readOnly,
    error,
    description: !error && description,
    inputWrapperOrder: PART_ORDER,
  };
  return { value, set, input, setText: (text: string) => set(text || keepEmpty ? text : undefined) };
}

export function TextField({ code, suggestions, ...props }: FieldProps & { code?: boolean; suggestions?: string[] }) {
  const { value, setText, input } = useInput(props);
  const shared = { ...input, value: asText(value), classNames: { input: code ? classes.code : undefined } };
  if (suggestions) return <Autocomplete {...shared} data={[...new Set(suggestions)]} limit={50} onChange={setText} />;
  return <TextInput {...shared} autoComplete="off" onChange={({ target }) => setText(target.value)} />;
}

export function SecretField(props: FieldProps) {
  const { value, setText, input } = useInput(props);
  return (
    <PasswordInput
      {...input}
      autoComplete="new-password"
      value={asText(value)}
      onChange={({ target }) => setText(target.value)}
    />
  );
}

export function CodeField({ ref, rows, ...props }: FieldProps & { rows: number; ref?: Ref<HTMLTextAreaElement> }) {
  const { value, setText, input } = useInput(props);
  return (
    <Textarea
      {...input}
      ref={ref}
      rows={rows}
      resize="vertical"
      spellCheck={false}
      classNames={{ input: classes.code }}
      value={asText(value)}
      onChange={({ target }) => setText(target.value)}
    />
  );
}

export function NumberField({ unit, ...props }: FieldProps & { unit?: string }) {
  const { value, set, input } = useInput(props);
  // Half-typed text, such as "-" or "0.", is no number yet and would otherwise be wiped.
  const [typed, setTyped] = useState<string | number>('');
  const numberOf = (text: string | number) => (text === '' || Number.isNaN(Number(text)) ? undefined : Number(text));
  return (
    <NumberInput
      {...input}
      hideControls
      rightSection={unit}
      rightSectionWidth={unit && 68}
      rightSectionPointerEvents="none"
      value={numberOf(typed) === value ? typed : asText(value)}
      onChange={(text) => (setTyped(text), set(numberOf(text)))}
    />
  );
}

export function TagsField({ suggestions = [], ...props }: FieldProps & { suggestions?: readonly string[] }) {
  const { value, set, input } = useInput(props);
  const tags = Array.isArray(value) ? value.map(asText) : [];
  return (
    <TagsInput
      {...input}
      placeholder={tags.length ? undefined : input.placeholder}
      data={[...new Set(suggestions)]}
      limit={50}
      splitChars={[]}
      value={tags}
      onChange={(next) => set(next.length || props.keepEmpty ? next : undefined)}
    />
  );
}

interface ChoiceProps<Value> extends FieldProps {
  /** Each value with its name. Undefined stands for leaving the field out. */
  choices: [Value, string][];
  onChoose?: (value: Value) => void;
}

/** Selects one of a few fixed values. */
export function ChoiceField<Value>({ choices, onChoose, ...props }: ChoiceProps<Value>) {
  const { value, set, input } = useInput(props);
  const choose = (index: string | null) => {
    const [chosen] = choices[Number(index)]!;
    set(chosen);
    onChoose?.(chosen);
  };
  const current = choices.findIndex(([choice]) => choice === value);
  return (
    <Select
      {...input}
      allowDeselect={false}
      data={choices.map(([, label], index) => ({ value: String(index), label }))}
      value={current < 0 ? null : String(current)}
      onChange={choose}
    />
  );
}

interface PickProps extends FieldProps {
  names: string[];
  clearable?: boolean;
  onPick?: (name: string | undefined) => void;
}

/** Selects an existing name. A name that doesn't exist yet can be typed, and is then offered last. */
export function PickField({ names, clearable, onPick, ...props }: PickProps) {
  const { value, set, input } = useInput(props);
  const [search, setSearch] = useState('');
  const pick = (name: string | null) => {
    set(name ?? undefined);
    onPick?.(name ?? undefined);
  };
  return (
    <Select
      {...input}
      searchable
      limit={100}
      allowDeselect={false}
      clearable={clearable}
      clearButtonProps={{ 'aria-label': `Clear ${props.label}` }}
      data={[...new Set([...names, asText(value), search.trim()])].filter(Boolean)}
      nothingFoundMessage="There are none yet. Type a name."
      value={asText(value) || null}
      onChange={pick}
      onSearchChange={setSearch}
    />
  );
}

interface CheckProps extends FieldProps {
  /** What the field holds when it is ticked, and when it is not. */
  values?: [on: unknown, off: unknown];
  /** Whether it counts as ticked when it is left out. */
  byDefault?: boolean;
}

export function CheckField({
  path,
  label,
  hint,
  disabled,
  values: [on, off] = [true, false],
  byDefault = false,
}: CheckProps) {
  const { value, set, readOnly, error, warning } = useField(path);
  return (
    <Checkbox
      size="sm"
      label={label}
      error={error}
      disabled={disabled || readOnly}
      description={warning ? <span className={classes.warning}>{warning}</span> : hint}
      checked={value === undefined ? byDefault : value === on}
      onChange={({ target }) => set(target.checked ? on : off)}
    />
  );
}

/** Fields side by side, or one above the other where they don't fit. */
export function FieldRow({ children }: { children: ReactNode }) {
  return <div className={classes.row}>{children}</div>;
}

export function Fields({ children }: { children: ReactNode }) {
  return <div className={classes.form}>{children}</div>;
}

/** The sections of a long form. */
export function FormSections({ children }: { children: ReactNode }) {
  return <div className={classes.parts}>{children}</div>;
}

export function FormSection({ children, ...heading }: { title: string; description?: string; children: ReactNode }) {
  return (
    <Section {...heading}>
      <Panel padded>
        <Fields>{children}</Fields>
      </Panel>
    </Section>
  );
}
