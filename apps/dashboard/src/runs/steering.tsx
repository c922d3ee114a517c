import { Group, Stack, Text, Textarea } from '@mantine/core';
import { getHotkeyHandler } from '@mantine/hooks';
import type { RunDto } from '#sdk';
import { useReadOnly } from '../api/session.js';
import { useAction } from '../api/use-action.js';
import { useDraftText } from '../forms/drafts.js';
import { WriteButton } from '../ui/action-button.js';
import { Status, STEER_STATUS } from '../ui/status.js';
import { Dim } from '../ui/text.js';

/** Lists the steering messages, with a box to send another. A draft is kept while the agent waits on a question. */
export function Steering({ run: { id, canSteer, steers } }: { run: RunDto }) {
  const readOnly = useReadOnly();
  const { draftName, text, setText, removeSent } = useDraftText(`steering of ${id}`);
  const steer = useAction((api, sent: string) => api.steerRun({ path: { id }, body: { text: sent } }), {
    draftName,
    onSuccess: (_answer, sent) => removeSent(sent),
  });
  const canSend = canSteer && !!text.trim() && !steer.isPending;
  if (!canSteer && !text && steers.length === 0) return null;
  return (
    <Stack gap={8} p={12} style={{ borderTop: '1px solid var(--line)' }}>
      {steers.map(({ seq, text, status, detail }) => (
        <Group key={seq} gap={12} align="flex-start" justify="space-between" wrap="nowrap">
          <Text miw={0} style={{ overflowWrap: 'anywhere', whiteSpace: 'pre-wrap' }}>
            {text} {detail && <Dim>{detail}</Dim>}
          </Text>
          <Status status={STEER_STATUS[status]} />
        </Group>
      ))}
      {(canSteer || text) && (
        <Group gap={8} align="flex-end" wrap="nowrap">
          <Textarea
            flex={1}
            aria-label="Steer the agent"
            placeholder="Tell the agent something"
            autosize
            maxRows={6}
            disabled={readOnly}
            value={text}
            onChange={({ target }) => setText(target.value)}
            onKeyDown={getHotkeyHandler([['mod+Enter', () => canSend && steer.mutate(text)]])}
          />
          <WriteButton disabled={!canSend} loading={steer.isPending} onClick={() => steer.mutate(text)}>
            Steer
          </WriteButton>
        </Group>
      )}
    </Stack>
  );
}
