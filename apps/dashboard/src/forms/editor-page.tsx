import { SegmentedControl, Text } from '@mantine/core';
import { useEffect, useId, useState, type ReactNode } from 'react';
import type { ProblemDto } from '#sdk';
import { WriteButton } from '../ui/action-button.js';
import { Page, WithAside } from '../ui/page.js';
import { Form, problemsOf } from './form.js';
import classes from './form.module.css';
import { LeaveWarning } from './leave-warning.js';
import { YamlView } from './yaml-view.js';

export const TYPING_PAUSE_MS = 300;

export interface EditorProps<Draft> {
  title: string;
  /** The button that saves it. */
  verb: string;
  draft: Draft;
  onChange: (change: (draft: Draft) => Draft) => void;
  /** The person has typed YAML that cannot be read. That is an edit too, although `draft` stays as it was. */
  onUnreadableText?: () => void;
  isEdited: boolean;
  readOnly: boolean;
  save: { mutate: (draft: Draft) => void; isPending: boolean; error: Error | null; variables?: Draft };
  actions?: ReactNode;
  /** Shown above the form. */
  children?: ReactNode;
}

interface EditorPageProps<Draft> extends EditorProps<Draft> {
  /** Such as "route". */
  what: string;
  parent: { label: string; to: string };
  /** What the server makes of the draft as it is typed. */
  found: ProblemDto[];
  warnings: ProblemDto[] | undefined;
  /** Whether the field at a problem's path holds anything yet. */
  isFilledIn: (path: string) => boolean;
  fields: ReactNode;
  aside: ReactNode;
}

/** A page that edits one document, as a form or as YAML. */
export function EditorPage<Draft extends object>(props: EditorPageProps<Draft>) {
  const { title, verb, draft, onChange, isEdited, readOnly, save, actions, children } = props;
  const { what, parent, found, warnings, isFilledIn, fields, aside } = props;
  const formId = useId();
  const [view, setView] = useState('Form');
  const [yamlFault, setYamlFault] = useState<string | null>(null);

  // A refusal stands until the next edit. An empty field is no fault before the first try at saving.
  const error = save.variables === draft ? save.error : null;
  const problems = problemsOf(error).length
    ? problemsOf(error)
    : found.filter(({ path }) => save.error || view === 'YAML' || isFilledIn(path));

  useEffect(() => {
    if (!error) return;
    const faulty = document.getElementById(formId)?.querySelector<HTMLElement>('[role=alert], [aria-invalid=true]');
    faulty?.scrollIntoView({ block: 'center' });
    faulty?.focus();
  }, [error, formId]);

  const saveButton = !readOnly && (
    <WriteButton
      type="submit"
      form={formId}
      variant="filled"
      disabled={!isEdited || !!yamlFault}
      loading={save.isPending}
    >
      {verb}
    </WriteButton>
  );
  const header = (
    <>
      {isEdited && <Text c="dimmed">Unsaved</Text>}
      <SegmentedControl
        size="xs"
        aria-label="View"
        data={['Form', 'YAML']}
        value={view}
        onChange={setView}
        disabled={!!yamlFault}
      />
      {actions}
      {saveButton}
    </>
  );
  return (
    <Page title={title} parent={parent} actions={header}>
      <LeaveWarning when={isEdited || !!yamlFault} />
      {children}
      <WithAside sticky width={420} aside={aside}>
        <Form
          id={formId}
          {...{ draft, onChange, error, problems, warnings, readOnly }}
          onSubmit={() => save.mutate(draft)}
        >
          {view === 'Form' ? (
            fields
          ) : (
            <YamlView
              {...{ what, draft, readOnly }}
              fault={yamlFault}
              onFault={(fault) => {
                setYamlFault(fault);
                if (fault) props.onUnreadableText?.();
              }}
              onChange={(edited) => onChange(() => edited)}
            />
          )}
          <div className={classes.saveOnPhone}>{saveButton}</div>
        </Form>
      </WithAside>
    </Page>
  );
}
