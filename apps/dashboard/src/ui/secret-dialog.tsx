import { Button, Group, Modal, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { ACTS } from './click-guard.js';
import { CopyIcon } from './copyable.js';
import { Verbatim } from './text.js';

interface SecretDialogProps {
  title: string;
  /** The noun for the secret, such as "key". */
  what: string;
  secret: string;
  onClose: () => void;
  children: ReactNode;
}

/** A stray click or key press does not close it, since the secret cannot be had again. */
export function SecretDialog({ title, what, secret, onClose, children }: SecretDialogProps) {
  return (
    <Modal
      opened
      title={title}
      size={560}
      onClose={onClose}
      withCloseButton={false}
      closeOnClickOutside={false}
      closeOnEscape={false}
    >
      <Stack gap={12}>
        <Text>Copy the {what} now. It is never shown again.</Text>
        <Group gap={8} wrap="nowrap">
          <Stack flex={1} miw={0}>
            <Verbatim>{secret}</Verbatim>
          </Stack>
          <CopyIcon value={secret} what={what} />
        </Group>
        <Text c="dimmed">{children}</Text>
        <Group justify="flex-end">
          <Button {...ACTS} onClick={onClose}>
            I have copied it
          </Button>
        </Group>
      </Stack>
    </Modal>
  );
}
