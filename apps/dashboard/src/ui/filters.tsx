import { Button, CloseButton, TextInput } from '@mantine/core';
import { Search, SearchX } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useSearchParams } from 'react-router';
import classes from './filters.module.css';
import { Picker, type Option } from './picker.js';
import { Empty, type EmptyProps } from './states.js';

/** Filters live in the URL, so a view can be shared. Changing one goes back to the first page. */
export function useFilters<Name extends string>(names: readonly Name[]) {
  const [params, setParams] = useSearchParams();
  const given = names.flatMap((name) => (params.get(name) ? [[name, params.get(name)]] : []));
  const set = (changes: Partial<Record<string, string | null>>) =>
    setParams((next) => {
      next.delete('cursor');
      for (const [name, value] of Object.entries(changes)) {
        if (value) next.set(name, value);
        else next.delete(name);
      }
      return next;
    });
  return {
    values: Object.fromEntries(given) as Partial<Record<Name, string>>,
    isFiltered: given.length > 0,
    set,
    clear: () => set(Object.fromEntries(names.map((name) => [name, null]))),
  };
}

function ClearFilters({ names }: { names: readonly string[] }) {
  const { isFiltered, clear } = useFilters(names);
  return (
    isFiltered && (
      <Button variant="subtle" color="gray" onClick={clear}>
        Clear filters
      </Button>
    )
  );
}

export function FilterBar({ names, children }: { names: readonly string[]; children: ReactNode }) {
  return (
    <div role="search" aria-label="Filters" className={classes.bar}>
      {children}
      <ClearFilters names={names} />
    </div>
  );
}

/** Says that the filters or the page hide every row, if any is set. Otherwise it is a plain `Empty`. */
export function EmptyList({ what, filters, ...empty }: EmptyProps & { what: string; filters: readonly string[] }) {
  const { isFiltered } = useFilters([...filters, 'cursor']);
  if (!isFiltered) return <Empty {...empty} />;
  return (
    <Empty icon={SearchX} title={`No ${what} fits these filters`}>
      <ClearFilters names={filters} />
    </Empty>
  );
}

interface FilterProps {
  /** The filter's query parameter in the URL. */
  name: string;
  label: string;
}

export function SelectFilter({ name, label, options = [] }: FilterProps & { options?: readonly (string | Option)[] }) {
  const { values, set } = useFilters([name]);
  const value = values[name] ?? null;
  const [typed, setTyped] = useState<{ text: string; isLeft: boolean } | null>(null);
  const items = options.map((option) => (typeof option === 'string' ? { value: option, label: option } : option));
  // A link may name what has since been deleted, and the filter still applies.
  if (value && !items.some((item) => item.value === value)) items.push({ value, label: value });
  const choose = (chosen: string | null) => {
    setTyped(null);
    set({ [name]: chosen });
  };
  return (
    <Picker
      className={classes.filter}
      aria-label={label}
      placeholder={label}
      options={items}
      takesText={items.length > 10}
      text={typed?.text ?? items.find((item) => item.value === value)?.label ?? ''}
      isUnpicked={!!typed}
      error={typed?.isLeft && 'Not applied'}
      onText={(text) => setTyped({ text, isLeft: false })}
      onPick={choose}
      onClear={() => choose(null)}
      onBlur={() => (typed?.text.trim() === '' ? choose(null) : setTyped((now) => now && { ...now, isLeft: true }))}
    />
  );
}

/** The text is applied on Enter, or on leaving the field. */
export function TextFilter({ name, label, placeholder }: FilterProps & { placeholder: string }) {
  const { values, set } = useFilters([name]);
  const value = values[name] ?? '';
  const [draft, setDraft] = useState<string | null>(null);
  const apply = (text: string | null) => {
    if (text !== null && text.trim() !== value) set({ [name]: text.trim() });
    setDraft(null);
  };
  return (
    <TextInput
      className={classes.text}
      aria-label={label}
      placeholder={placeholder}
      leftSection={<Search size={14} />}
      rightSection={
        value && <CloseButton size="sm" aria-label={`Clear ${label.toLowerCase()}`} onClick={() => apply('')} />
      }
      value={draft ?? value}
      onChange={(event) => setDraft(event.currentTarget.value)}
      onBlur={() => apply(draft)}
      onKeyDown={({ key }) => key === 'Enter' && apply(draft)}
    />
  );
}
