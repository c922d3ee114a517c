import { Button, Group, Modal } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { useEffect, useState, type ReactNode } from 'react';
import { useLocation } from 'react-router';
import { isStaleCopy, type Parallax } from '#sdk';
import { NeededRole } from '../api/session.js';
import { problemsOf, useAction, type ActionOptions } from '../api/use-action.js';
import { WriteButton, type WriteButtonProps } from '../ui/action-button.js';
import { ACTS } from '../ui/click-guard.js';
import { Notice } from '../ui/notice.js';
import { ConflictInForm, type StoredCopy, type Versioned } from './conflict.js';
import { useKeptDraft } from './drafts.js';
import { Form } from './form.js';
import classes from './form.module.css';
import { differences, valueAt } from './paths.js';

interface FormDialogProps<Draft, Result> extends Pick<ActionOptions<Result, Draft>, 'done' | 'onSuccess'> {
  title: string;
  /** The label of the submit button. */
  verb: string;
  danger?: boolean;
  initial: Draft;
  /** Names what the draft belongs to, such as `card 12`. Without it, a draft returns only to an identical dialog. */
  draftName?: string;
  /** Keeps the draft in the browser's storage. Set it only if the form holds no secret. */
  survivesReload?: boolean;
  /** Given when the dialog edits something that is stored. `submit` then gets the version to send. */
  stored?: StoredCopy<Draft>;
  /** `before` is the document that the edit began from. */
  submit: (api: Parallax, draft: Draft, version: number | undefined, before: Draft) => Promise<Result>;
  onClose: () => void;
  children: ReactNode;
}

interface DialogEdit<Draft> {
  base: { version: number | undefined; document: Draft };
  draft: Draft;
}

const hasChanges = ({ base, draft }: DialogEdit<unknown>) => differences(base.document, draft).length > 0;

/** A kept edit has the version that it began from, so it cannot overwrite what was saved while it was away. */
function useDialogEdit<Draft, Result>(props: FormDialogProps<Draft, Result>) {
  const { title, initial, stored, survivesReload = false } = props;
  const { pathname } = useLocation();
  const [draftName] = useState(props.draftName ?? JSON.stringify([pathname, title, initial]));
  const kept = useKeptDraft<DialogEdit<Draft>>(draftName, survivesReload);
  const [restored] = useState(kept.read);
  const [edit, setEdit] = useState(
    restored ?? { base: { version: stored?.version, document: initial }, draft: initial },
  );
  useEffect(() => kept.write(hasChanges(edit) ? edit : undefined), [kept, edit]);
  return { edit, setEdit, draftName, isRestored: !!restored, discard: () => kept.write(undefined) };
}

/**
 * A form in a dialog, which is open for as long as it is rendered. Escape and leaving the page keep what was typed
 * for the next opening, and only the Cancel button discards it. If someone else has saved first, it offers a choice.
 */
export function FormDialog<Draft extends object, Result>(props: FormDialogProps<Draft, Result>) {
  const { title, verb, danger, stored, submit, done, onSuccess, onClose, children } = props;
  const { edit, setEdit, draftName, isRestored, discard } = useDialogEdit(props);
  const { base, draft } = edit;
  const [theirs, setTheirs] = useState<Versioned<Draft>>();
  // Mantine gives the focus back only when a dialog closes, and this one is removed instead.
  const [opener] = useState(document.activeElement);
  useEffect(() => () => (opener as HTMLElement | null)?.focus(), [opener]);

  const save = async (api: Parallax, sent: Draft) => {
    try {
      return await submit(api, sent, base.version, base.document);
    } catch (error) {
      // A thing that was deleted cannot be read again. The form then shows the refusal, which says so.
      if (stored && isStaleCopy(error)) setTheirs(await stored.reread(api, sent).catch(() => undefined));
      throw error;
    }
  };
  const discardAndClose = () => {
    discard();
    onClose();
  };
  const { mutate, error, variables, isPending, reset } = useAction(save, {
    done,
    draftName,
    showsError: true,
    errorTitle: `“${title}” did not work`,
    onSuccess: (result, sent) => {
      discardAndClose();
      onSuccess?.(result, sent);
    },
  });
  const isAsSent = (path: string) => valueAt(draft, path) === valueAt(variables, path);
  const cancel = danger ? 'Go back' : 'Cancel';
  return (
    <Modal
      opened
      title={title}
      size={580}
      classNames={{ content: classes.dialog }}
      withCloseButton={false}
      onClose={onClose}
      closeOnClickOutside={!hasChanges(edit)}
    >
      <Form
        draft={draft}
        onChange={(change) => setEdit((now) => ({ base: now.base, draft: change(now.draft) }))}
        onSubmit={() => isPending || !!theirs || mutate(draft)}
        error={theirs ? null : error}
        problems={problemsOf(error).filter(({ path }) => isAsSent(path.replace(/\[.*/, '')))}
      >
        {isRestored && <Notice>This is the draft that you left. “{cancel}” discards it.</Notice>}
        {stored && theirs && (
          <ConflictInForm
            what={stored.what}
            edit={edit}
            theirs={theirs}
            onResolve={(resolved) => {
              setEdit(resolved ?? { base: theirs, draft: theirs.document });
              setTheirs(undefined);
              reset();
            }}
          />
        )}
        {children}
        <Group justify="flex-end" gap={8} className={classes.dialogButtons}>
          <Button {...ACTS} variant="default" onClick={discardAndClose}>
            {cancel}
          </Button>
          <WriteButton
            type="submit"
            variant="filled"
            color={danger ? 'red' : undefined}
            loading={isPending}
            disabled={!!theirs}
          >
            {verb}
          </WriteButton>
        </Group>
      </Form>
    </Modal>
  );
}

/** A button that opens a `FormDialog`. */
export function FormDialogButton<Draft extends object, Result>(
  props: Omit<FormDialogProps<Draft, Result>, 'onClose'> & { button: WriteButtonProps },
) {
  const [isOpen, { open, close }] = useDisclosure();
  return (
    <>
      <WriteButton onClick={open} {...props.button} />
      {isOpen && (
        // Whoever could press the button may send the form, whatever role the screen needs.
        <NeededRole value="viewer">
          <FormDialog {...props} onClose={close} />
        </NeededRole>
      )}
    </>
  );
}
