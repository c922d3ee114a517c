import { Chip, Group, Stack, Text, TextInput } from '@mantine/core';
import { useState } from 'react';
import type { AnswerDto, ApprovalDetailDto } from '#sdk';
import { spelledOut } from '#wording';
import { useReadOnly } from '../api/session.js';
import { useAction } from '../api/use-action.js';
import { useDraftText } from '../forms/drafts.js';
import { ActionButton, WriteButton } from '../ui/action-button.js';
import { quoted } from '../ui/format.js';
import { Markdown } from '../ui/markdown.js';
import { Caption, Verbatim } from '../ui/text.js';
import { RelativeTime } from '../ui/time.js';

const CHOICES: [AnswerDto['choice'], string][] = [
  ['once', 'Approve'],
  ['session', 'Allow for this session'],
  ['always', 'Always allow'],
  ['deny', 'Deny'],
];

interface QuestionProps {
  runId: string;
  question: ApprovalDetailDto;
}

/** Shows an agent's question with its controls. An answer names its question, so it never applies to a later one. */
export function Question({ runId, question }: QuestionProps) {
  const { id, kind, command, description, answered, expiresAt } = question;
  const Answer = kind === 'clarify' ? Clarification : Approval;
  return (
    <Stack gap={8}>
      {question.question && <Markdown>{spelledOut(question.question)}</Markdown>}
      {description && <Text>{spelledOut(description)}</Text>}
      {command && <Verbatim>{spelledOut(command)}</Verbatim>}
      <Group gap={8}>
        {!answered && <Answer key={id} runId={runId} question={question} />}
        <Caption ml={answered ? 0 : 'auto'}>
          {answered ? (
            'The answer is on its way to the agent.'
          ) : (
            <>
              Expires <RelativeTime at={expiresAt} />
            </>
          )}
        </Caption>
      </Group>
    </Stack>
  );
}

function Approval({ runId, question }: QuestionProps) {
  const asked = quoted(question.command ?? question.description ?? 'what the agent asked for');
  const alwaysWarning = {
    title: `Always allow ${asked}?`,
    body: 'The agent will no longer ask before commands of this kind, in any run. Only its own configuration can undo that.',
    verb: 'Always allow',
  };
  return CHOICES.filter(([choice]) => question.choices.includes(choice)).map(([choice, label]) => (
    <ActionButton
      key={choice}
      size="xs"
      variant={choice === 'once' ? 'filled' : 'default'}
      act={(api) => api.answerApproval({ path: { id: runId }, body: { choice, approvalId: question.id } })}
      confirmation={choice === 'always' ? alwaysWarning : undefined}
      done={`${choice === 'deny' ? 'Denied' : 'Approved'} ${asked}.`}
    >
      {label}
    </ActionButton>
  ));
}

function Clarification({ runId, question: { id, question, choices, multiSelect } }: QuestionProps) {
  const readOnly = useReadOnly();
  const { draftName, text: answer, setText: setAnswer } = useDraftText(`answer to ${runId} ${id}`);
  const [picked, setPicked] = useState<string[]>([]);
  const send = useAction((api) => api.answerQuestion({ path: { id: runId }, body: { answer, approvalId: id } }), {
    draftName,
    done: `Answered ${quoted(question ?? 'the question')}.`,
    onSuccess: () => setAnswer(''),
  });
  const pick = (choice: string) => {
    const next = picked.includes(choice)
      ? picked.filter((other) => other !== choice)
      : [...(multiSelect ? picked : []), choice];
    setPicked(next);
    setAnswer(next.join(', '));
  };
  return (
    <form
      style={{ display: 'contents' }}
      onSubmit={(event) => {
        event.preventDefault();
        send.mutate();
      }}
    >
      {[...new Set(choices)].map((choice) => (
        <Chip
          key={choice}
          size="xs"
          variant="outline"
          maw="100%"
          disabled={readOnly}
          checked={picked.includes(choice)}
          onChange={() => pick(choice)}
        >
          {spelledOut(choice)}
        </Chip>
      ))}
      <TextInput
        size="xs"
        flex="1 1 200px"
        maw={420}
        aria-label="Your answer"
        placeholder={choices.length ? 'Or answer in your own words' : 'Your answer'}
        disabled={readOnly}
        value={answer}
        onChange={({ target }) => {
          setAnswer(target.value);
          setPicked([]);
        }}
      />
      <WriteButton type="submit" size="xs" variant="filled" disabled={!answer.trim()} loading={send.isPending}>
        Answer
      </WriteButton>
    </form>
  );
}
