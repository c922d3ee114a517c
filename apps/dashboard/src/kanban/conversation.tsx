import { Group, Stack, Textarea } from '@mantine/core';
import { getHotkeyHandler } from '@mantine/hooks';
import { Undo2 } from 'lucide-react';
import type { CardCommentDto, CardDetailDto } from '#sdk';
import { nameOfActor } from '#wording';
import { useReadOnly } from '../api/session.js';
import { useAction } from '../api/use-action.js';
import { useDraftText } from '../forms/drafts.js';
import { WriteButton } from '../ui/action-button.js';
import { pathTo, TextLink } from '../ui/links.js';
import { Markdown } from '../ui/markdown.js';
import { Section } from '../ui/page.js';
import { Verbatim } from '../ui/text.js';
import { RelativeTime } from '../ui/time.js';
import classes from './card-screen.module.css';
import { cardParams, nameOfCard } from './card-styles.js';
import { isBeingWorkedOn } from './move.js';

const VERBS: Record<CardCommentDto['kind'], string> = {
  comment: 'commented',
  feedback: 'sent it back',
  result: 'finished',
  failure: 'failed',
  question: 'asked',
};

export function Conversation({ card }: { card: CardDetailDto }) {
  const mayWrite = !useReadOnly() && !card.archived;
  return (
    <Section title="Comments" count={card.comments.length} description={!mayWrite && !card.comments.length && 'None.'}>
      {card.comments.map(({ id, kind, author, body, runId, createdAt }) => (
        <article key={id} className={classes.comment} data-kind={kind}>
          <header>
            <strong>{nameOfActor(author)}</strong> {VERBS[kind]} <RelativeTime at={createdAt} />
            {runId && <TextLink to={pathTo.run(runId)}>See the run</TextLink>}
          </header>
          {kind === 'failure' ? <Verbatim>{body}</Verbatim> : <Markdown>{body}</Markdown>}
        </article>
      ))}
      {mayWrite && <Composer card={card} />}
    </Section>
  );
}

function Composer({ card }: { card: CardDetailDto }) {
  const { draftName, text: body, setText: setBody, removeSent } = useDraftText(`comment on card ${card.number}`);
  const path = cardParams(card);
  const options = { draftName, onSuccess: (_card: unknown, sent: string) => removeSent(sent) };
  const comment = useAction((api, sent: string) => api.commentOnCard({ path, body: { body: sent } }), options);
  const sendBack = useAction((api, sent: string) => api.sendCardBack({ path, body: { body: sent } }), {
    ...options,
    done: `${nameOfCard(card)} is back in To do.`,
  });
  const cannotSend = !body.trim() || comment.isPending || sendBack.isPending;
  const canGoBack = !isBeingWorkedOn(card) && (card.column !== 'todo' || card.activity === 'stopped');
  return (
    <Stack gap={8}>
      <Textarea
        aria-label="Comment"
        placeholder={canGoBack ? 'A comment, or feedback for another round' : 'A comment'}
        autosize
        minRows={3}
        maxRows={14}
        value={body}
        onChange={({ currentTarget }) => setBody(currentTarget.value)}
        onKeyDown={getHotkeyHandler([['mod+Enter', () => cannotSend || comment.mutate(body)]])}
      />
      <Group gap={8} justify="flex-end">
        {canGoBack && (
          <WriteButton
            icon={Undo2}
            disabled={cannotSend}
            loading={sendBack.isPending}
            onClick={() => sendBack.mutate(body)}
          >
            Send back
          </WriteButton>
        )}
        <WriteButton disabled={cannotSend} loading={comment.isPending} onClick={() => comment.mutate(body)}>
          Comment
        </WriteButton>
      </Group>
    </Stack>
  );
}
