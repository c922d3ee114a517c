import { Group, Stack, Text, Textarea } from '@mantine/core';
import { getHotkeyHandler } from '@mantine/hooks';
import type { QuestionDto } from '#sdk';
import { spelledOut, nameOfActor } from '#wording';
import { useApiQuery } from '../api/queries.js';
import { useReadOnly } from '../api/session.js';
import { useAction } from '../api/use-action.js';
import { useDraftText } from '../forms/drafts.js';
import { ActionButton, WriteButton } from '../ui/action-button.js';
import { quoted } from '../ui/format.js';
import { pathTo, TextLink } from '../ui/links.js';
import { Markdown } from '../ui/markdown.js';
import { Notice } from '../ui/notice.js';
import { Caption } from '../ui/text.js';

/** A question that a run ended with, and the box in which to answer it. */
export function OpenQuestion({ question: { runId, text, title, agentProfile } }: { question: QuestionDto }) {
  const readOnly = useReadOnly();
  const { draftName, text: answer, setText, removeSent } = useDraftText(`reply to ${runId}`);
  const path = { id: runId };
  const reply = useAction((api, sent: string) => api.replyToQuestion({ path, body: { answer: sent } }), {
    draftName,
    done: `Answered. ${agentProfile} goes on with ${quoted(title)}.`,
    onSuccess: (_question, sent) => removeSent(sent),
  });
  const canSend = !!answer.trim() && !reply.isPending;
  const warning = {
    title: `Dismiss the question on ${quoted(title)}?`,
    body: 'The agent gets no answer, and its work is not taken up again.',
    verb: 'Dismiss',
  };
  return (
    <Stack gap={8}>
      <Markdown>{spelledOut(text)}</Markdown>
      <Group gap={8} align="flex-end">
        <Textarea
          size="xs"
          flex="1 1 240px"
          aria-label="Your answer"
          placeholder="Your answer"
          autosize
          maxRows={10}
          disabled={readOnly}
          value={answer}
          onChange={({ target }) => setText(target.value)}
          onKeyDown={getHotkeyHandler([['mod+Enter', () => canSend && reply.mutate(answer)]])}
        />
        <WriteButton
          size="xs"
          variant="filled"
          disabled={!canSend}
          loading={reply.isPending}
          onClick={() => reply.mutate(answer)}
        >
          Answer
        </WriteButton>
        <ActionButton
          size="xs"
          act={(api) => api.dismissQuestion({ path })}
          confirmation={warning}
          done={`Dismissed the question on ${quoted(title)}.`}
        >
          Dismiss
        </ActionButton>
      </Group>
    </Stack>
  );
}

/** The question of a run, with what has become of it. */
export function QuestionNotice({ runId }: { runId: string }) {
  const query = useApiQuery(['question', runId], (api) => api.getQuestion({ path: { id: runId } }));
  const question = query.data?.question;
  if (!question) return null;
  const { status, agentProfile, text, answer, settledBy, reason, requestId, resumedRunId } = question;
  if (status === 'open') {
    return (
      <Notice tone="attention" title={`${agentProfile} asks`}>
        <OpenQuestion question={question} />
      </Notice>
    );
  }
  return (
    <Notice title={`${agentProfile} asked`}>
      <Stack gap={8}>
        <Markdown>{spelledOut(text)}</Markdown>
        {reason && <Caption>Closed, since {reason}.</Caption>}
        {answer && requestId && (
          <>
            <Text fw={600}>{nameOfActor(settledBy ?? '')} answered</Text>
            <Markdown>{spelledOut(answer)}</Markdown>
            <TextLink to={resumedRunId ? pathTo.run(resumedRunId) : pathTo.request(requestId)}>
              See how the work goes on
            </TextLink>
          </>
        )}
      </Stack>
    </Notice>
  );
}
