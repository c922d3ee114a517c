import { createContext, use, useCallback, useEffect, useState, type ReactNode } from 'react';
import { ParallaxError, type ProblemDto } from '#sdk';
import { capitalised } from '#wording';
import { Notice } from '../ui/notice.js';
import classes from './form.module.css';
import { keysOf, valueAt, withValue, type Path } from './paths.js';

interface FormState {
  draft: object;
  onChange: (change: <Draft extends object>(draft: Draft) => Draft) => void;
  set: (path: Path, value: unknown) => void;
  problems: ProblemDto[];
  warnings: ProblemDto[];
  readOnly: boolean;
  /** Says that a field shows the problems at this path, until the returned function is called. */
  claim: (name: string) => () => void;
}

const FormContext = createContext<FormState | null>(null);

const isAt = (name: string, { path }: ProblemDto) => path === name || path.startsWith(`${name}[`);

export const problemsOf = (error: Error | null) => (error instanceof ParallaxError ? error.details : []);

/** Fails a form's submit as the server would, so that each problem is shown at its field. */
export function throwIfProblems(problems: ProblemDto[]) {
  if (problems.length) throw new ParallaxError('The form is incomplete.', undefined, 'invalid_request', problems);
}

export function ProblemList({ problems }: { problems: ProblemDto[] }) {
  return (
    <ul className={classes.problems}>
      {problems.map(({ path, message }) => (
        <li key={path + message}>
          {path && <code>{path}</code>} {message}
        </li>
      ))}
    </ul>
  );
}

interface FormProps<Draft> {
  id?: string;
  draft: Draft;
  onChange: (change: (draft: Draft) => Draft) => void;
  onSubmit: () => void;
  /** Why the last save failed. */
  error?: Error | null;
  /** Defaults to the details of `error`. */
  problems?: ProblemDto[];
  warnings?: ProblemDto[];
  readOnly?: boolean;
  children: ReactNode;
}

/**
 * Edits the same document that the API takes. A field changes only its own path, so values that no field shows are
 * kept. The server validates: each problem appears at its field, or at the top if no field shows its path.
 */
export function Form<Draft extends object>({ id, onSubmit, ...scope }: FormProps<Draft>) {
  return (
    <form
      id={id}
      noValidate
      className={classes.form}
      onSubmit={(event) => {
        event.preventDefault();
        if (!scope.readOnly) onSubmit();
      }}
    >
      <FormScope {...scope} />
    </form>
  );
}

/** A `Form` without the <form> element, for fields that are placed inside another kind of form. */
export function FormScope<Draft extends object>(props: Omit<FormProps<Draft>, 'id' | 'onSubmit'>) {
  const { draft, onChange, error = null, warnings = [], readOnly = false, children } = props;
  const { problems = problemsOf(error) } = props;
  const [claimed, setClaimed] = useState<{ name: string }[]>([]);
  const claim = useCallback((name: string) => {
    const entry = { name };
    setClaimed((all) => [...all, entry]);
    return () => setClaimed((all) => all.filter((other) => other !== entry));
  }, []);
  const set = (path: Path, value: unknown) => onChange((current) => withValue(current, path, value));
  const unclaimed = problems.filter((problem) => !claimed.some(({ name }) => isAt(name, problem)));

  return (
    <>
      {error && !problemsOf(error).length && <Notice tone="bad">{error.message}</Notice>}
      {unclaimed.length > 0 && (
        <Notice tone="bad">
          <ProblemList problems={unclaimed} />
        </Notice>
      )}
      <FormContext value={{ draft, onChange, set, problems, warnings, readOnly, claim }}>{children}</FormContext>
    </>
  );
}

export function useForm(): FormState {
  const form = use(FormContext);
  if (!form) throw new Error('A field needs <Form> above it.');
  return form;
}

/** Scopes the fields inside it to one entry of a list, so that their paths and problems are relative to that entry. */
export function ListEntry({ list, index, children }: { list: string; index: number; children: ReactNode }) {
  const { draft, onChange, problems, warnings, readOnly, claim } = useForm();
  const entriesOf = (document: object) => valueAt(document, list) as object[];
  const changeEntry: FormState['onChange'] = (change) =>
    onChange((now) =>
      withValue(
        now,
        list,
        entriesOf(now).map((entry, at) => (at === index ? change(entry) : entry)),
      ),
    );
  const prefix = `${list}[${index}].`;
  const own = (all: ProblemDto[]) =>
    all.flatMap(({ path, message }) => (path.startsWith(prefix) ? { path: path.slice(prefix.length), message } : []));
  const form: FormState = {
    draft: entriesOf(draft)[index]!,
    problems: own(problems),
    warnings: own(warnings),
    readOnly,
    onChange: changeEntry,
    set: (path, value) => changeEntry((entry) => withValue(entry, path, value)),
    claim: useCallback((name: string) => claim(prefix + name), [claim, prefix]),
  };
  return <FormContext value={form}>{children}</FormContext>;
}

/** Returns the server's error and warning for a path. */
function useServerMessages(path: Path) {
  const { problems, warnings, claim } = useForm();
  const name = keysOf(path).join('.');
  useEffect(() => claim(name), [claim, name]);
  const [error, warning] = [problems, warnings].map((list) =>
    list
      .filter((problem) => isAt(name, problem))
      .map(({ message }) => capitalised(message))
      .join(' '),
  );
  return { error: error || undefined, warning: warning || undefined };
}

export function useField(path: Path) {
  const { draft, set, readOnly } = useForm();
  return {
    value: valueAt(draft, path),
    set: (value: unknown) => set(path, value),
    readOnly,
    ...useServerMessages(path),
  };
}

/** Shows the server's error or warning about a group of fields as a whole. */
export function GroupMessages({ path }: { path: Path }) {
  const { error, warning } = useServerMessages(path);
  if (!error && !warning) return null;
  return <div className={error ? classes.error : classes.warning}>{error ?? warning}</div>;
}
