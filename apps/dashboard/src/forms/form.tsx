import { createContext, use, useCallback, useEffect, useRef, useState, type ReactNode } from 'react';
import { ParallaxError, type ProblemDto } from '#sdk';
import { describeProblem, problemSentence, type FieldUnit } from '#wording';
import { problemsOf } from '../api/use-action.js';
import { Notice } from '../ui/notice.js';
import classes from './form.module.css';
import { keysOf, valueAt, withValue, type Path } from './paths.js';
import { unreadableIn } from './unreadable.js';

/** A field that is on screen, and shows the problems at its path. */
interface ShownField {
  name: string;
  label: string | undefined;
}

interface FormState {
  draft: object;
  onChange: (change: <Draft extends object>(draft: Draft) => Draft) => void;
  set: (path: Path, value: unknown) => void;
  problems: ProblemDto[];
  warnings: ProblemDto[];
  readOnly: boolean;
  /** The person has tried to send this draft, and it holds text that cannot be read. */
  isRefused: boolean;
  fields: ShownField[];
  /** Adds to `fields`, until the returned function is called. */
  claim: (field: ShownField) => () => void;
}

const FormContext = createContext<FormState | null>(null);

const isAt = (name: string, { path }: ProblemDto) => path === name || path.startsWith(`${name}[`);

/** Fails a form's submit as the server would, so that each problem is shown at its field. */
export function throwIfProblems(problems: ProblemDto[]) {
  if (problems.length) throw new ParallaxError('The form is incomplete.', undefined, 'invalid_request', problems);
}

/** `showsPaths` is for a reader who has the document's keys in front of them, as in the YAML view. */
export function ProblemList({ problems, showsPaths }: { problems: ProblemDto[]; showsPaths?: boolean }) {
  return (
    <ul className={classes.problems}>
      {problems.map(({ path, message }) => (
        <li key={path + message}>
          {showsPaths && path ? (
            <>
              <code>{path}</code> {message}
            </>
          ) : (
            describeProblem({ path, message })
          )}
        </li>
      ))}
    </ul>
  );
}

function focusFirstError(form: HTMLFormElement | null): void {
  const faulty =
    form?.querySelector<HTMLElement>(':is(input, textarea):is([aria-invalid=true], [data-error])') ??
    form?.querySelector<HTMLElement>('[role=alert]');
  faulty?.scrollIntoView({ block: 'center' });
  faulty?.focus({ preventScroll: true });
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
  showsPaths?: boolean;
  children: ReactNode;
}

/**
 * Edits the same document that the API takes. A field changes only its own path, so values that no field shows are
 * kept. The server validates: each problem appears at its field, or at the top if no field shows its path. After a
 * failed save, the first error gets the focus.
 */
export function Form<Draft extends object>(props: FormProps<Draft>) {
  const { id, draft, onChange, onSubmit, error = null, warnings = [], readOnly = false, showsPaths, children } = props;
  const element = useRef<HTMLFormElement>(null);
  const [refused, setRefused] = useState<{ draft: Draft }>();
  const [fields, setFields] = useState<ShownField[]>([]);
  const claim = useCallback((field: ShownField) => {
    setFields((all) => [...all, field]);
    return () => setFields((all) => all.filter((other) => other !== field));
  }, []);
  useEffect(() => void (error && focusFirstError(element.current)), [error]);
  useEffect(() => void (refused && focusFirstError(element.current)), [refused]);

  const isRefused = refused?.draft === draft;
  const problems = isRefused ? unreadableIn(draft) : (props.problems ?? problemsOf(error));
  const unclaimed = problems.filter((problem) => !fields.some(({ name }) => isAt(name, problem)));
  const set = (path: Path, value: unknown) => onChange((current) => withValue(current, path, value));
  return (
    <form
      ref={element}
      id={id}
      noValidate
      className={classes.form}
      onKeyDown={(event) => {
        if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey) || event.defaultPrevented) return;
        event.preventDefault();
        event.currentTarget.requestSubmit();
      }}
      onSubmit={(event) => {
        event.preventDefault();
        if (unreadableIn(draft).length) setRefused({ draft });
        else if (!readOnly) onSubmit();
      }}
    >
      {error && !problemsOf(error).length && <Notice tone="bad">{error.message}</Notice>}
      {unclaimed.length > 0 && (
        <Notice tone="bad">
          <ProblemList problems={unclaimed} showsPaths={showsPaths} />
        </Notice>
      )}
      <FormContext value={{ draft, onChange, set, problems, warnings, readOnly, isRefused, fields, claim }}>
        {children}
      </FormContext>
    </form>
  );
}

export function useForm(): FormState {
  const form = use(FormContext);
  if (!form) throw new Error('A field needs <Form> above it.');
  return form;
}

/** Scopes the fields inside it to one entry of a list, so that their paths and problems are relative to that entry. */
export function ListEntry({ list, index, children }: { list: string; index: number; children: ReactNode }) {
  const outer = useForm();
  const { draft, onChange, problems, warnings, claim } = outer;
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
  // The server ends a problem with the name of its step, which is plain enough inside that step's own fields.
  const own = (all: ProblemDto[]) =>
    all
      .filter(({ path }) => path.startsWith(prefix))
      .map(({ path, message }) => ({
        path: path.slice(prefix.length),
        message: message.replace(/ \(step ".*"\)$/, ''),
      }));
  const form: FormState = {
    ...outer,
    draft: entriesOf(draft)[index]!,
    problems: own(problems),
    warnings: own(warnings),
    onChange: changeEntry,
    set: (path, value) => changeEntry((entry) => withValue(entry, path, value)),
    claim: useCallback(({ name, label }: ShownField) => claim({ name: prefix + name, label }), [claim, prefix]),
  };
  return <FormContext value={form}>{children}</FormContext>;
}

/** How a field speaks of itself in a problem's sentence. */
interface FieldWords extends FieldUnit {
  label?: string;
}

/** Returns the server's error and warning for a path. */
function useServerMessages(path: Path, { label, unit, scale }: FieldWords = {}) {
  const { problems, warnings, claim } = useForm();
  const name = keysOf(path).join('.');
  useEffect(() => claim({ name, label }), [claim, name, label]);
  const [error, warning] = [problems, warnings].map((list) =>
    list
      .filter((problem) => isAt(name, problem))
      .map(({ message }) => problemSentence(label ? `“${label}”` : 'This', message, { unit, scale }))
      .join(' '),
  );
  return { error: error || undefined, warning: warning || undefined };
}

export function useField(path: Path, words?: FieldWords) {
  const { draft, set, readOnly } = useForm();
  return {
    value: valueAt(draft, path),
    set: (value: unknown) => set(path, value),
    readOnly,
    ...useServerMessages(path, words),
  };
}

/** Shows the server's error or warning about a group of fields as a whole. */
export function GroupMessages({ path }: { path: Path }) {
  const { error, warning } = useServerMessages(path);
  if (!error) return warning && <div className={classes.warning}>{warning}</div>;
  return (
    <div className={classes.error} role="alert" tabIndex={-1}>
      {error}
    </div>
  );
}
