import { Text } from '@mantine/core';
import { Archive, ArchiveRestore, Check, ChevronDown } from 'lucide-react';
import { useParams } from 'react-router';
import type { CardDetailDto } from '#sdk';
import { blockedByArchiving, nameOfActor } from '#wording';
import { useApiQuery } from '../api/queries.js';
import { ActionButton, WriteButton } from '../ui/action-button.js';
import { DetailPage } from '../ui/detail-page.js';
import { LinkButton, pathTo, TextLink } from '../ui/links.js';
import { Markdown } from '../ui/markdown.js';
import { Notice } from '../ui/notice.js';
import { Section, WithAside } from '../ui/page.js';
import { Dim } from '../ui/text.js';
import { ReceiptSections } from '../verification/receipt.js';
import { CardFacts } from './card-facts.js';
import { CardFormButton } from './card-form.js';
import { CardHistory, CardRuns } from './card-history.js';
import { activityStyleOf, cardParams, nameOfCard } from './card-styles.js';
import { Conversation } from './conversation.js';
import { IntegrateButton } from './integrate.js';
import { isBeingWorkedOn, MoveMenu, useMove } from './move.js';

export function CardScreen() {
  const { id = '' } = useParams();
  const query = useApiQuery(['card', id], async (api) => (await api.getCard({ path: { id } })).card);
  const card = query.data;
  return (
    <DetailPage
      what="card"
      query={query}
      parent={{ label: 'Board', to: '/kanban' }}
      actions={card && <CardActions key={card.number} card={card} />}
    >
      {(card) => <CardDetail key={card.number} card={card} />}
    </DetailPage>
  );
}

function CardDetail({ card }: { card: CardDetailDto }) {
  const { override, receipt, lastRunId } = card;
  return (
    <WithAside
      aside={
        <>
          <CardFacts card={card} />
          <CardHistory card={card} />
        </>
      }
    >
      <ActivityNotice card={card} />
      <EvidenceNotice card={card} />
      {override && (
        <Notice tone="attention" title={`${nameOfActor(override.by)} called it done without evidence`}>
          {override.reason}
        </Notice>
      )}
      <Section title="Description">
        {/* The page's header cuts a long title short. */}
        {(!card.body.trim() || card.title.length > 40) && (
          <Text style={{ overflowWrap: 'anywhere' }}>{card.title}</Text>
        )}
        {card.body.trim() && <Markdown>{card.body}</Markdown>}
      </Section>
      <Conversation card={card} />
      {receipt && lastRunId && (
        <ReceiptSections
          key={lastRunId}
          runId={lastRunId}
          receipt={receipt}
          link={
            <Dim>
              <TextLink to={pathTo.run(lastRunId)}>Of its latest run</TextLink>
            </Dim>
          }
        />
      )}
      <CardRuns card={card} />
    </WithAside>
  );
}

function ActivityNotice({ card }: { card: CardDetailDto }) {
  const { archived, reason, runId, requestId } = card;
  const status = activityStyleOf(card);
  if (!status || !reason) return archived && <Notice title="Archived">Nothing runs on it until it is restored.</Notice>;
  const to = runId ? pathTo.run(runId) : requestId && pathTo.request(requestId);
  const link = to && (
    <LinkButton to={to} size="xs">
      {runId ? 'Watch the run' : 'See the request'}
    </LinkButton>
  );
  return (
    <Notice tone={status.tone} actions={link}>
      {status.label}: {card.activity === 'blocked' ? 'it starts once the cards that it waits for are done' : reason}.
    </Notice>
  );
}

/** Says why a card in Review needs evidence, although its round completed and no check failed. */
function EvidenceNotice({ card: { column, hasChecks, verdict, lastResult, receipt } }: { card: CardDetailDto }) {
  if (column !== 'review' || !hasChecks || verdict || lastResult !== 'completed') return null;
  return (
    <Notice tone="attention" title="Its work is not verified">
      {receipt?.unchecked?.join(' ') ??
        'Its checks have changed, or it was sent back, since a round last passed. It needs another round.'}
    </Notice>
  );
}

const hasLaneToMerge = ({ column, verdict, receipt }: CardDetailDto) =>
  !!receipt?.lane?.branch && (column === 'done' || (column === 'review' && verdict === 'verified'));

function CardActions({ card }: { card: CardDetailDto }) {
  const { move, moving, dialog } = useMove([card]);
  const path = cardParams(card);
  if (card.archived) {
    return (
      <ActionButton
        icon={ArchiveRestore}
        act={(api) => api.restoreCard({ path })}
        done={`${nameOfCard(card)} is back on the board.`}
      >
        Restore
      </ActionButton>
    );
  }
  const stops = isBeingWorkedOn(card) ? 'Its run is canceled, and it' : 'It';
  return (
    <>
      <ActionButton
        icon={Archive}
        act={(api) => api.archiveCard({ path })}
        confirmation={{
          title: `Archive ${nameOfCard(card)}?`,
          body: `${stops} leaves the board until it is restored. ${blockedByArchiving(card) ?? ''}`,
          verb: 'Archive',
        }}
        done={`${nameOfCard(card)} is archived.`}
      >
        Archive
      </ActionButton>
      <CardFormButton card={card} />
      {hasLaneToMerge(card) && <IntegrateButton card={card} />}
      {dialog}
      <MoveMenu card={card} move={move}>
        <WriteButton rightSection={<ChevronDown size={14} />} disabled={!!moving}>
          Move
        </WriteButton>
      </MoveMenu>
      {card.column === 'review' && (
        <WriteButton variant="filled" icon={Check} loading={!!moving} onClick={() => move(card, 'done')}>
          Done
        </WriteButton>
      )}
    </>
  );
}
