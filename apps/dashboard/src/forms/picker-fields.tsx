import { useState } from 'react';
import { optionsOf, Picker, type Option, type PickerProps } from '../ui/picker.js';
import { useForm } from './form.js';
import classes from './form.module.css';
import { textAt } from './paths.js';
import { isUnreadable, unreadable } from './unreadable.js';
import { asText, useInput, type FieldProps } from './use-input.js';

// Each of these fields writes every keystroke to the draft. Text that is left in one is therefore either saved as it
// stands, or stops the form with an error at that field.

const unpicked = (text: string) =>
  unreadable(text, `“${text.trim()}” has not been picked. Pick one from the list, or remove the text.`);

interface NameProps extends FieldProps {
  names: string[];
  clearable?: boolean;
  onPick?: (name: string | undefined) => void;
}

/** One name, from the list or as it was typed. */
export function NameField({
  names,
  clearable,
  onPick,
  offersTyped,
  ...props
}: NameProps & Pick<PickerProps, 'offersTyped'>) {
  const { value, setText, input } = useInput(props);
  const [typed, setTyped] = useState('');
  const write = (text: string) => {
    setTyped(text);
    setText(text.trim());
    onPick?.(text.trim() || undefined);
  };
  return (
    <Picker
      {...input}
      options={optionsOf(names)}
      offersTyped={offersTyped}
      text={typed.trim() === asText(value) ? typed : asText(value)}
      onText={write}
      onPick={write}
      onClear={clearable ? () => write('') : undefined}
    />
  );
}

/** Selects an existing name. One that does not exist yet can be typed, and the field then says that it is unknown. */
export function PickField({ hint, ...props }: NameProps) {
  const name = textAt(useForm().draft, props.path);
  const isUnknown = !!name && props.names.length > 0 && !props.names.includes(name);
  const warning = <span className={classes.warning}>“{name}” is not in the list.</span>;
  return <NameField {...props} offersTyped="last" hint={isUnknown ? warning : hint} />;
}

/** Selects one of `options`, and nothing else. */
export function OneOfField({ options, ...props }: FieldProps & { options: Option[] }) {
  const { value, set, input } = useInput(props);
  const chosen = options.find((option) => option.value === value);
  return (
    <Picker
      {...input}
      options={options}
      text={isUnreadable(value) ? value.$typed : (chosen?.label ?? asText(value))}
      isUnpicked={isUnreadable(value)}
      onText={(text) => set(text.trim() ? unpicked(text) : undefined)}
      onPick={set}
    />
  );
}

/** Splits the value of a `SeveralOfField` into what has been picked and what is being typed. */
export function severalIn(value: unknown): { values: string[]; text: string } {
  const entries: unknown[] = Array.isArray(value) ? value : [];
  return {
    values: entries.filter((entry) => !isUnreadable(entry)).map(asText),
    text: entries.find(isUnreadable)?.$typed ?? '',
  };
}

interface SeveralProps extends FieldProps, Pick<PickerProps, 'options' | 'isSearching'> {
  /** Names a value that has been picked, which `options` may no longer hold. */
  labelOf: (value: string) => string;
}

/** Selects any number of `options`, and nothing else. */
export function SeveralOfField({ options, isSearching, labelOf, ...props }: SeveralProps) {
  const { value, set, input } = useInput(props);
  const { values, text } = severalIn(value);
  const write = (next: string[], typed: string) => set(typed.trim() ? [...next, unpicked(typed)] : next);
  return (
    <Picker
      {...input}
      options={text ? options : options.filter((option) => !values.includes(option.value))}
      isSearching={isSearching}
      text={text}
      isUnpicked={!!text}
      onText={(typed) => write(values, typed)}
      onPick={(picked) => write([...new Set([...values, picked])], '')}
      picked={{
        options: values.map((picked) => ({ value: picked, label: labelOf(picked) })),
        onRemove: (removed) =>
          write(
            values.filter((other) => other !== removed),
            text,
          ),
      }}
    />
  );
}

interface TagsProps extends FieldProps {
  suggestions?: readonly string[];
  /** Enter and Tab pick the best suggestion. Otherwise they take the text, since `bug` may be new beside `bugfix`. */
  prefersSuggestions?: boolean;
  /** One name is written as text, and only several as a list. */
  takesText?: boolean;
  onNames?: (names: string[]) => void;
}

/** Any number of names, from the list or as they were typed. */
export function TagsField({ suggestions = [], prefersSuggestions, takesText, onNames, ...props }: TagsProps) {
  const { value, set, input } = useInput(props);
  const [typed, setTyped] = useState('');
  const entries = Array.isArray(value) ? value.map(asText) : takesText && value ? [asText(value)] : [];
  // The text that is being typed is the draft's last entry.
  const isPending = !!typed && entries.at(-1) === typed.trim();
  const tags = isPending ? entries.slice(0, -1) : entries;
  const text = isPending ? typed : '';
  const write = (kept: string[], pending: string) => {
    const next = pending.trim() ? [...kept, pending.trim()] : kept;
    setTyped(pending.trimStart());
    if (takesText && next.length === 1) set(next[0]);
    else set(next.length || props.keepEmpty ? next : undefined);
    onNames?.(next);
  };
  return (
    <Picker
      {...input}
      options={optionsOf(suggestions.filter((name) => !tags.includes(name)))}
      offersTyped={prefersSuggestions ? 'last' : 'first'}
      text={text}
      onText={(next) => write(tags, next)}
      onPick={(tag) => write([...new Set([...tags, tag])], '')}
      picked={{
        options: optionsOf(tags),
        onRemove: (removed) =>
          write(
            tags.filter((tag) => tag !== removed),
            text,
          ),
      }}
    />
  );
}
