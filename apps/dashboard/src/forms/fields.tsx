import { Checkbox, PasswordInput, Select, Textarea, TextInput } from '@mantine/core';
import { useState, type ReactNode, type Ref } from 'react';
import { readNumber, type FieldUnit } from '#wording';
import { Panel, Section } from '../ui/page.js';
import { useField } from './form.js';
import classes from './form.module.css';
import { NameField } from './picker-fields.js';
import { isUnreadable, unreadable } from './unreadable.js';
import { asText, useInput, type FieldProps } from './use-input.js';

export { OneOfField, PickField, SeveralOfField, TagsField } from './picker-fields.js';

/** With `suggestions`, any text is still taken as it was typed. */
export function TextField({ code, suggestions, ...props }: FieldProps & { code?: boolean; suggestions?: string[] }) {
  return suggestions ? (
    <NameField {...props} names={suggestions} offersTyped="first" />
  ) : (
    <LineField {...props} code={code} />
  );
}

function LineField({ code, ...props }: FieldProps & { code?: boolean }) {
  const { value, setText, input } = useInput(props);
  return (
    <TextInput
      {...input}
      autoComplete="off"
      classNames={{ input: code ? classes.code : undefined }}
      value={asText(value)}
      onChange={({ target }) => setText(target.value)}
    />
  );
}

/** Several lines of prose, in a box that grows with them. */
export function ProseField(props: FieldProps) {
  const { value, setText, input } = useInput(props);
  return (
    <Textarea
      {...input}
      autosize
      minRows={4}
      maxRows={14}
      value={asText(value)}
      onChange={({ target }) => setText(target.value)}
    />
  );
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

/** Holds the number as it was typed, or says why the text is none. With `scale`, the draft has it in a smaller unit. */
export function NumberField({ unit, scale, ...props }: FieldProps & FieldUnit) {
  const { value, set, input } = useInput(props, { unit, scale });
  // The text stays as it was typed, with its separators, for as long as the draft holds its number.
  const [typed, setTyped] = useState<{ text: string; value: unknown }>();
  const valueOf = (text: string) => {
    if (!text.trim()) return undefined;
    const { value, problem } = readNumber(text);
    if (value === undefined) return unreadable(text, problem);
    return scale ? Math.round(value * scale) : value;
  };
  const shown = isUnreadable(value)
    ? value.$typed
    : asText(scale && typeof value === 'number' ? Number((value / scale).toFixed(2)) : value);
  return (
    <TextInput
      {...input}
      inputMode="decimal"
      autoComplete="off"
      rightSection={unit}
      rightSectionWidth={unit && 68}
      rightSectionPointerEvents="none"
      value={typed && typed.value === value ? typed.text : shown}
      onChange={({ target: { value: text } }) => {
        const next = valueOf(text);
        setTyped({ text, value: next });
        set(next);
      }}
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
  const { value, set, readOnly, error, warning } = useField(path, { label });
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
