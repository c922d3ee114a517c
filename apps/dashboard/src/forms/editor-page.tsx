import { SegmentedControl, Text } from '@mantine/core';
import { useId, useState, type ReactNode } from 'react';
import type { ProblemDto } from '#sdk';
import { problemsOf } from '../api/use-action.js';
import { WriteButton } from '../ui/action-button.js';
import { Page, WithAside } from '../ui/page.js';
import { Form } from './form.js';
import classes from './form.module.css';
import { LeaveWarning } from './leave-warning.js';
import { YamlView } from './yaml-view.js';

export const TYPING_PAUSE_MS = 300;

export interface EditorProps<Draft> {
  title: string;
  /** The label of the save button. */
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
  /** The noun for the document, such as "route". */
  what: string;
  parent: { label: string; to: string };
  /** The problems that the server finds in the draft as it is typed. */
  liveProblems: ProblemDto[];
  warnings: ProblemDto[] | undefined;
  /** Whether the field at a problem's path holds anything yet. */
  isFilledIn: (path: string) => boolean;
  fields: ReactNode;
  aside: ReactNode;
}

/** A page that edits one document, as a form or as YAML. */
export function EditorPage<Draft extends object>(props: EditorPageProps<Draft>) {
  const { title, verb, draft, onChange, isEdited, readOnly, save, actions, children } = props;
  const { what, parent, liveProblems, warnings, isFilledIn, fields, aside } = props;
  const formId = useId();
  const [view, setView] = useState('Form');
  const [yamlError, setYamlError] = useState<string | null>(null);

  // A failed save's error is shown until the next edit. An empty field shows no problem before the first save.
  const error = save.variables === draft ? save.error : null;
  const problems = problemsOf(error).length
    ? problemsOf(error)
    : liveProblems.filter(({ path }) => save.error || view === 'YAML' || isFilledIn(path));

  const saveButton = !readOnly && (
    <WriteButton
      type="submit"
      form={formId}
      variant="filled"
      disabled={!isEdited || !!yamlError}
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
        disabled={!!yamlError}
      />
      {actions}
      {saveButton}
    </>
  );
  return (
    <Page title={title} parent={parent} actions={header}>
      <LeaveWarning when={isEdited || !!yamlError} />
      {children}
      <WithAside sticky width={420} aside={aside}>
        <Form
          id={formId}
          draft={draft}
          onChange={onChange}
          error={error}
          problems={problems}
          warnings={warnings}
          readOnly={readOnly}
          showsPaths={view === 'YAML'}
          onSubmit={() => isEdited && !yamlError && !save.isPending && save.mutate(draft)}
        >
          {view === 'Form' ? (
            fields
          ) : (
            <YamlView
              what={what}
              draft={draft}
              readOnly={readOnly}
              error={yamlError}
              onError={(error) => {
                setYamlError(error);
                if (error) props.onUnreadableText?.();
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
