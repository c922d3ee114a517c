import { Button, Group, Modal } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { useEffect, useState, type ReactNode } from 'react';
import type { Parallax } from '#sdk';
import { useAction, type ActionOptions } from '../api/use-action.js';
import { WriteButton, type WriteButtonProps } from '../ui/action-button.js';
import { useEditConflict, type StoredCopy } from './conflict.js';
import { Form } from './form.js';
import { differences } from './paths.js';

interface FormDialogProps<Draft, Result> extends Pick<ActionOptions<Result, Draft>, 'done' | 'onSuccess'> {
  title: string;
  /** The label of the submit button. */
  verb: string;
  danger?: boolean;
  initial: Draft;
  /** Given when the dialog edits something that is stored. `submit` then gets the version to send. */
  stored?: StoredCopy<Draft>;
  submit: (api: Parallax, draft: Draft, version: number | undefined) => Promise<Result>;
  onClose: () => void;
  children: ReactNode;
}

/** The dialog is open for as long as it is rendered, so each opening starts from `initial`. */
export function FormDialog<Draft extends object, Result>(props: FormDialogProps<Draft, Result>) {
  const { title, verb, danger, initial, stored, submit, done, onSuccess, onClose, children } = props;
  const [draft, setDraft] = useState(initial);
  // Mantine gives the focus back only when a dialog closes, and this one is removed instead.
  const [opener] = useState(document.activeElement);
  useEffect(() => () => (opener as HTMLElement | null)?.focus(), [opener]);
  const conflict = useEditConflict(stored, draft, setDraft);
  const save = (api: Parallax, sent: Draft) => conflict.watch(api, submit(api, sent, conflict.base.version));
  const { mutate, error, isPending, reset } = useAction(save, {
    done,
    showsError: true,
    onSuccess: (result, sent) => {
      onClose();
      onSuccess?.(result, sent);
    },
  });
  return (
    <Modal
      opened
      title={title}
      size={540}
      withCloseButton={false}
      onClose={onClose}
      closeOnClickOutside={!differences(initial, draft).length}
    >
      <Form
        draft={draft}
        onChange={setDraft}
        onSubmit={() => isPending || mutate(draft)}
        error={conflict.hasConflict ? null : error}
      >
        {conflict.notice(reset)}
        {children}
        <Group justify="flex-end" gap={8} mt={6}>
          <Button variant="default" onClick={onClose}>
            {danger ? 'Go back' : 'Cancel'}
          </Button>
          <WriteButton
            type="submit"
            variant="filled"
            color={danger ? 'red' : undefined}
            loading={isPending}
            disabled={conflict.hasConflict}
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
      {isOpen && <FormDialog {...props} onClose={close} />}
    </>
  );
}
