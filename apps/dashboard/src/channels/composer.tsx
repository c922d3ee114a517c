import { Textarea } from '@mantine/core';
import type { KeyboardEvent } from 'react';
import { counted } from '#wording';
import { useReadOnly } from '../api/session.js';
import { useDraftText } from '../forms/drafts.js';
import { WriteButton } from '../ui/action-button.js';
import { Notice } from '../ui/notice.js';
import classes from './channels.module.css';
import { useOutbox } from './use-outbox.js';

export interface ComposerProps {
  address: string;
  onSent: () => void;
}

export function Composer({ address, onSent }: ComposerProps) {
  const readOnly = useReadOnly();
  const { text, setText } = useDraftText(`message to ${address}`);
  const outbox = useOutbox(address, onSent);
  const submit = () => {
    if (!text.trim()) return;
    setText('');
    outbox.send(text);
  };
  const sendOnEnter = (event: KeyboardEvent) => {
    if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing) return;
    event.preventDefault();
    submit();
  };
  return (
    <div className={classes.composer}>
      {outbox.unsent.length > 0 && (
        <div className={classes.unsent}>
          <Notice
            tone="bad"
            title={`${counted(outbox.unsent.length, 'message')} not sent`}
            actions={
              <>
                <WriteButton size="xs" onClick={outbox.flush}>
                  Send again
                </WriteButton>
                <WriteButton size="xs" onClick={() => setText([...outbox.takeBack(), text].filter(Boolean).join('\n'))}>
                  Edit
                </WriteButton>
              </>
            }
          >
            {outbox.error?.message}
            <ol aria-label="Not sent">
              {outbox.unsent.map(({ idempotencyKey, body }) => (
                <li key={idempotencyKey}>{body}</li>
              ))}
            </ol>
          </Notice>
        </div>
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
