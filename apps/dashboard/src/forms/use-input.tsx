import { useState, type ReactNode } from 'react';
import type { FieldUnit } from '#wording';
import { useField, useForm } from './form.js';
import classes from './form.module.css';
import type { Path } from './paths.js';
import { unreadableIn } from './unreadable.js';

export interface FieldProps {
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
export const asText = (value: unknown) => (typeof value === 'string' || typeof value === 'number' ? String(value) : '');

/** Connects an input to its path in the form. `input` has the props that every kind of input takes. */
export function useInput(
  { path, label, hideLabel, hint, placeholder, disabled, keepEmpty }: FieldProps,
  unit?: FieldUnit,
) {
  const field = useField(path, { ...unit, label });
  const { value, readOnly, warning } = field;
  const { isRefused } = useForm();
  const [isTyping, setTyping] = useState(false);
  const set = (next: unknown) => {
    setTyping(true);
    field.set(next);
  };
  // Half-typed text, such as `5,0`, is no fault until the person leaves the field or sends the form.
  const [unread] = unreadableIn(value);
  const error = unread ? (isRefused || !isTyping) && unread.message : field.error;
  const description = warning ? <span className={classes.warning}>{warning}</span> : hint;
  const input = {
    ...(hideLabel ? { 'aria-label': label } : { label }),
    placeholder,
    disabled,
    readOnly,
    error,
    description: !error && description,
    inputWrapperOrder: PART_ORDER,
    onBlur: () => setTyping(false),
  };
  return { value, set, input, setText: (text: string) => set(text || keepEmpty ? text : undefined) };
}
