import { Text } from '@mantine/core';
import { modals } from '@mantine/modals';
import type { ReactNode } from 'react';

export interface Confirmation {
  title: string;
  /** What will happen, and whether it can be undone. */
  body: ReactNode;
  /** The label of the confirming button. */
  verb: string;
  danger?: boolean;
}

export function confirm({ title, body, verb, danger }: Confirmation, onConfirm: () => void) {
  modals.openConfirmModal({
    title,
    children: <Text component="div">{body}</Text>,
    labels: { confirm: verb, cancel: 'Go back' },
    confirmProps: { color: danger ? 'red' : undefined },
    groupProps: { gap: 8, mt: 'lg' },
    onConfirm,
  });
}
