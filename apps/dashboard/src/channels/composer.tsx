import { Text, Textarea } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { useMemo, type KeyboardEvent } from 'react';
import { keepingKeys } from '#sdk';
import { useReadOnly, useSession } from '../api/session.js';
import { useDraftText } from '../forms/drafts.js';
import { WriteButton } from '../ui/action-button.js';
import classes from './channels.module.css';

export interface ComposerProps {
  address: string;
  onSent: () => void;
}

export function Composer({ address, onSent }: ComposerProps) {
  const { api } = useSession();
  const readOnly = useReadOnly();
  const { text, setText } = useDraftText(`message to ${address}`);
  // A message that is resent after a lost answer keeps its Idempotency-Key, so it is posted once.
  const sender = useMemo(() => keepingKeys(api), [api]);
  const send = useMutation({
    // Messages are sent one at a time, so that they arrive in the order typed.
    scope: { id: address },
    mutationFn: (body: string) => sender.sendMessage({ path: { name: address }, body: { body } }),
    onSuccess: onSent,
    onError: (_error, body) => setText((now) => [body, now].filter(Boolean).join('\n')),
  });
  const submit = () => {
    if (!text.trim()) return;
    setText('');
    send.mutate(text);
  };
  const sendOnEnter = (event: KeyboardEvent) => {
    if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing) return;
    event.preventDefault();
    submit();
  };
  return (
    <div className={classes.composer}>
      {send.error && (
        <Text role="alert" c="red" size="xs" w="100%">
          Not sent. {send.error.message}
        </Text>
      )}
      <Textarea
        flex={1}
        aria-label="Message"
        placeholder={readOnly ? 'You can only read' : `Message ${address}`}
        disabled={readOnly}
        autosize
        maxRows={8}
        value={text}
        onChange={({ currentTarget }) => setText(currentTarget.value)}
        onKeyDown={sendOnEnter}
      />
      <WriteButton variant="filled" disabled={!text.trim()} onClick={submit}>
        Send
      </WriteButton>
    </div>
  );
}
