import { Stack, Text } from '@mantine/core';
import { modals } from '@mantine/modals';
import { useEffect, useRef, type ReactNode } from 'react';
import { ACTS } from './click-guard.js';
import { Notice } from './notice.js';

export interface Confirmation {
  title: string;
  /** What will happen, and whether it can be undone. */
  body: ReactNode;
  /** The label of the confirming button. */
  verb: string;
  danger?: boolean;
  /** What the answer applies to beyond the words above, such as a version or some ids. */
  about?: unknown;
}

/** Two confirmations with the same subject ask the same question about the same things. */
export const subjectOf = (confirmation: Confirmation | undefined) =>
  JSON.stringify([
    confirmation?.title,
    typeof confirmation?.body === 'string' && confirmation.body,
    confirmation?.about,
  ]);

/** Opens the dialog, and returns a function that withdraws its question. */
function ask({ title, body, verb, danger }: Confirmation, onConfirm: () => void): () => void {
  const text = (
    <Text component="div" style={{ overflowWrap: 'anywhere' }}>
      {body}
    </Text>
  );
  const confirmProps = { ...ACTS, color: danger ? 'red' : undefined };
  let isOpen = true;
  const modalId = modals.openConfirmModal({
    title,
    children: text,
    labels: { confirm: verb, cancel: 'Go back' },
    confirmProps,
    groupProps: { gap: 8, mt: 'lg' },
    onClose: () => (isOpen = false),
    onConfirm: () => {
      if (isOpen) onConfirm();
      isOpen = false;
    },
  });
  return () => {
    if (!isOpen) return;
    isOpen = false;
    // The dialog stays, since a click that is on its way would otherwise land on the page beneath.
    const children = (
      <Stack gap={12}>
        {text}
        <Notice tone="bad">This has changed since you were asked, so nothing was done. Go back and look again.</Notice>
      </Stack>
    );
    modals.updateModal({ modalId, children, confirmProps: { ...confirmProps, disabled: true } });
  };
}

/**
 * Returns a function that asks before it acts. The question is withdrawn when `subject` changes or the asking component
 * leaves the screen, so an answer applies only to what was shown. Asking returns a function that withdraws it too.
 */
export function useConfirm(subject?: string): (confirmation: Confirmation, onConfirm: () => void) => () => void {
  const withdraw = useRef<() => void>(undefined);
  useEffect(() => () => withdraw.current?.(), [subject]);
  return (confirmation, onConfirm) => {
    withdraw.current = ask(confirmation, onConfirm);
    return withdraw.current;
  };
}
