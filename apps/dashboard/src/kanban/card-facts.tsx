import type { CardDetailDto, RelativeDto } from '#sdk';
import { nameOfActor } from '#wording';
import { FollowedPullFact } from '../pull-requests/pull-links.js';
import { Fact, Facts } from '../ui/facts.js';
import { formatDuration } from '../ui/format.js';
import { pathTo, TextLink } from '../ui/links.js';
import { Panel } from '../ui/page.js';
import { Status } from '../ui/status.js';
import { Dim } from '../ui/text.js';
import { RelativeTime } from '../ui/time.js';
import { AssigneeName, IntegrationLink, Labels } from './card-parts.js';
import classes from './card-screen.module.css';
import { COLUMN_STYLES, verdictStyleOf } from './card-styles.js';

export function CardFacts({ card }: { card: CardDetailDto }) {
  const { column, assignee, labels, parents, children, standing, rounds, ref, execution } = card;
  const verdict = verdictStyleOf(card);
  return (
    <Panel padded>
      <Facts>
        <Fact name="Column">
          <Status status={COLUMN_STYLES[column]} />
        </Fact>
        <Fact name="Verdict">{verdict && <Status status={verdict} />}</Fact>
        <Fact name="Integration">{card.integration && <IntegrationLink integration={card.integration} />}</Fact>
        <FollowedPullFact itemRef={ref} />
        <Fact name="Checks">{execution.verify?.join(', ')}</Fact>
        <Fact name="Reviewer">{execution.reviewer}</Fact>
        <Fact name="Assignee">
          <AssigneeName assignee={assignee} />
        </Fact>
        <Fact name="Labels">{labels.length > 0 && <Labels labels={labels} />}</Fact>
        <Fact name="Waits for">{parents.length > 0 && <Relatives cards={parents} />}</Fact>
        <Fact name="Blocks">{children.length > 0 && <Relatives cards={children} />}</Fact>
        <Fact name="Standing">
          {standing &&
            `Every ${formatDuration(standing.everyMinutes * 60_000)}, ${standing.runs} of ${standing.maxRuns} runs used`}
        </Fact>
        <Fact name="Next run">{standing?.nextAt && <RelativeTime at={standing.nextAt} />}</Fact>
        <Fact name="Rounds">{rounds > 0 && rounds}</Fact>
        <Fact name="Time limit">{formatDuration(card.timeoutSeconds * 1000)}</Fact>
        <Fact name="Opened">
          <RelativeTime at={card.createdAt} /> by {nameOfActor(card.author)}
        </Fact>
        <Fact name="Routes">
          <TextLink to={pathTo.explanation(ref)}>Explain {ref}</TextLink>
        </Fact>
      </Facts>
    </Panel>
  );
}

function Relatives({ cards }: { cards: RelativeDto[] }) {
  return (
    <ul className={classes.relatives}>
      {cards.map((card) => (
        <li key={card.number}>
          <Status status={COLUMN_STYLES[card.column]} iconOnly />
          <TextLink to={pathTo.card(card.number)}>
            {card.title}{' '}
            <Dim>
              #{card.number}
              {card.archived && ', archived'}
            </Dim>
          </TextLink>
        </li>
      ))}
    </ul>
  );
}
