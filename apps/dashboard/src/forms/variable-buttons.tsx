import { useState, type RefObject } from 'react';
import { useForm } from './form.js';
import classes from './form.module.css';

/** `execCommand` is deprecated, but the only way to edit a field that keeps its undo history. */
export function insertInto(area: HTMLTextAreaElement | null, text: string, replaceAll = false) {
  area?.focus();
  if (replaceAll) area?.select();
  document.execCommand('insertText', false, text);
}

interface VariableButtonsProps {
  area: RefObject<HTMLTextAreaElement | null>;
  names: string[];
  /** Further variables, which are hidden behind a "more" button. */
  more?: string[];
}

/** A click puts the variable where the cursor is. */
export function VariableButtons({ area, names, more = [] }: VariableButtonsProps) {
  const [showsMore, setShowsMore] = useState(false);
  if (useForm().readOnly) return null;
  return (
    <div className={classes.variables} role="group" aria-label="Insert a variable">
      {[...new Set(showsMore ? [...names, ...more] : names)].map((name) => (
        <button key={name} type="button" onClick={() => insertInto(area.current, `{{${name}}}`)}>
          {name}
        </button>
      ))}
      {more.length > 0 && (
        <button type="button" aria-expanded={showsMore} onClick={() => setShowsMore(!showsMore)}>
          {showsMore ? 'Fewer' : `${more.length} more…`}
        </button>
      )}
    </div>
  );
}
