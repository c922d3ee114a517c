import { CloseButton, Combobox, InputBase, Pill, PillsInput, useCombobox, type InputWrapperProps } from '@mantine/core';
import { useEffect, useEffectEvent, useState, type ChangeEvent, type KeyboardEvent } from 'react';
import { ACTS } from './click-guard.js';

export interface Option {
  value: string;
  label: string;
  /** Other text that means exactly this option, such as `board#4`. */
  aliases?: string[];
}

export const optionsOf = (names: readonly string[]): Option[] =>
  [...new Set(names)].map((name) => ({ value: name, label: name }));

const MOST_OPTIONS = 100;

const RANKS = { same: 0, sameLetters: 1, start: 2, part: 3, none: 4 };

function rankOf({ label, aliases = [] }: Option, query: string): number {
  if (label === query) return RANKS.same;
  const wanted = query.toLowerCase();
  const names = [label, ...aliases].map((name) => name.toLowerCase());
  if (names.includes(wanted)) return RANKS.sameLetters;
  if (names.some((name) => name.startsWith(wanted))) return RANKS.start;
  return names.some((name) => name.includes(wanted)) ? RANKS.part : RANKS.none;
}

const isExactly = (query: string) => (option: Option) => rankOf(option, query) <= RANKS.sameLetters;

export interface PickerProps extends Pick<
  InputWrapperProps,
  'label' | 'error' | 'description' | 'inputWrapperOrder' | 'className'
> {
  'aria-label'?: string;
  placeholder?: string;
  disabled?: boolean;
  readOnly?: boolean;
  options: Option[];
  /** What the box holds. The picker never empties it: only `onText` and `onPick` lead to a change. */
  text: string;
  /** The text is left over from earlier typing, and names no option. */
  isUnpicked?: boolean;
  onText: (text: string) => void;
  onPick: (value: string) => void;
  onBlur?: () => void;
  /** Shows a button that empties the box. */
  onClear?: (() => void) | undefined;
  /** Offers the typed text itself, before or after the options that match it. */
  offersTyped?: 'first' | 'last';
  /** Given when the server does the search. It is true until `options` are those for `text`. */
  isSearching?: boolean;
  /** Set to false for a short list, so that a phone shows no keyboard. */
  takesText?: boolean;
  /** What has been picked so far, if several can be. */
  picked?: { options: Option[]; onRemove: (value: string) => void };
}

function offeredFor(query: string, { options, offersTyped, isSearching }: PickerProps): Option[] {
  if (isSearching) return [];
  if (!query) return options.slice(0, MOST_OPTIONS);
  const matches = options
    .filter((option) => isSearching === false || rankOf(option, query) < RANKS.none)
    .sort((a, b) => rankOf(a, query) - rankOf(b, query))
    .slice(0, MOST_OPTIONS);
  if (!offersTyped || matches.some(isExactly(query))) return matches;
  const typed = { value: query, label: `Use “${query}”`, aliases: [query] };
  return offersTyped === 'first' ? [typed, ...matches] : [...matches, typed];
}

/** A box with a list. Enter and Tab pick the highlighted match, and leaving the box picks an exact one. */
export function Picker(props: PickerProps) {
  const {
    text,
    isUnpicked,
    onText,
    onPick,
    onClear,
    isSearching,
    takesText = true,
    picked,
    disabled,
    readOnly,
  } = props;
  const combobox = useCombobox({ onDropdownClose: () => combobox.resetSelectedOption() });
  const { dropdownOpened, selectFirstOption, resetSelectedOption } = combobox;
  const [isTyping, setTyping] = useState(false);
  const [awaitsMatch, setAwaitsMatch] = useState(false);
  const query = isTyping || isUnpicked ? text.trim() : '';
  const offered = offeredFor(query, props);
  const best = query ? offered[0]?.value : undefined;
  const name = props['aria-label'] ?? (typeof props.label === 'string' ? props.label : '');

  const pick = (value: string) => {
    setTyping(false);
    resetSelectedOption();
    combobox.closeDropdown();
    onPick(value);
  };
  useEffect(() => {
    if (dropdownOpened && best !== undefined) selectFirstOption();
    else resetSelectedOption();
  }, [dropdownOpened, best, query, selectFirstOption, resetSelectedOption]);

  // Enter or Tab came before the server's answer, so the match is picked when that arrives.
  const pickAwaited = useEffectEvent(() => {
    setAwaitsMatch(false);
    if (best !== undefined) pick(best);
  });
  useEffect(() => {
    if (awaitsMatch && !isSearching) pickAwaited();
  }, [awaitsMatch, isSearching]);

  const onKeyDown = (event: KeyboardEvent) => {
    if (readOnly || event.nativeEvent.isComposing) return;
    const last = picked?.options.at(-1);
    if (event.key === 'Backspace' && !text && last) picked?.onRemove(last.value);
    if (event.key !== 'Enter' && event.key !== 'Tab') return;
    const value = (dropdownOpened ? offered[combobox.getSelectedOptionIndex()]?.value : undefined) ?? best;
    if (event.key === 'Enter' && (query || value !== undefined)) event.preventDefault();
    if (value !== undefined) pick(value);
    else if (query && isSearching) setAwaitsMatch(true);
  };
  const input = {
    'aria-label': props['aria-label'],
    placeholder: picked?.options.length ? undefined : props.placeholder,
    value: text,
    disabled,
    readOnly: readOnly || !takesText,
    onKeyDown,
    onChange: ({ target }: ChangeEvent<HTMLInputElement>) => {
      setTyping(true);
      setAwaitsMatch(false);
      combobox.openDropdown();
      onText(target.value);
    },
    onBlur: () => {
      const exact = query ? offered.find(isExactly(query)) : undefined;
      if (exact) pick(exact.value);
      setTyping(false);
      combobox.closeDropdown();
      props.onBlur?.();
    },
  };
  const { label, error, description, inputWrapperOrder, className } = props;
  const isEditable = !readOnly && !disabled;
  const frame = {
    label,
    error,
    description,
    inputWrapperOrder,
    className,
    onClick: () => isEditable && combobox.openDropdown(),
  };
  const clear = isEditable && text && onClear && (
    <CloseButton size="sm" aria-label={`Clear ${name}`} onClick={onClear} />
  );
  return (
    <Combobox
      store={combobox}
      onOptionSubmit={pick}
      readOnly={readOnly}
      keepMounted={false}
      shadow="md"
      position="bottom-start"
    >
      {picked ? (
        <Combobox.DropdownTarget>
          <PillsInput {...frame} disabled={disabled}>
            <Pill.Group>
              {picked.options.map(({ value, label }) => (
                <Pill
                  key={value}
                  withRemoveButton={isEditable}
                  removeButtonProps={{ ...ACTS, 'aria-label': `Remove ${label}`, 'aria-hidden': false }}
                  onRemove={() => picked.onRemove(value)}
                >
                  {label}
                </Pill>
              ))}
              <Combobox.EventsTarget withExpandedAttribute>
                <PillsInput.Field {...input} />
              </Combobox.EventsTarget>
            </Pill.Group>
          </PillsInput>
        </Combobox.DropdownTarget>
      ) : (
        <Combobox.Target withExpandedAttribute targetType={takesText ? 'input' : 'button'}>
          <InputBase
            {...frame}
            {...input}
            pointer={!takesText}
            onFocus={({ target }) => takesText && target.select()}
            rightSection={clear || <Combobox.Chevron />}
            rightSectionPointerEvents={clear ? 'all' : 'none'}
          />
        </Combobox.Target>
      )}
      <Combobox.Dropdown miw={220} hidden={!offered.length && !query}>
        <Combobox.Options aria-label={`Options for ${name}`} mah={220} style={{ overflowY: 'auto' }}>
          {offered.map(({ value, label }) => (
            <Combobox.Option key={value} value={value}>
              {label}
            </Combobox.Option>
          ))}
          {!offered.length && <Combobox.Empty>{isSearching ? 'Searching…' : 'Nothing matches'}</Combobox.Empty>}
        </Combobox.Options>
      </Combobox.Dropdown>
    </Combobox>
  );
}
