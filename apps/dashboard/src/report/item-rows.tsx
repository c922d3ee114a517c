import type { ReportItemDto } from '#sdk';
import { describeCost, whatToSayOf } from '#wording';
import { Row, Rows } from '../overview/rows.js';
import { shortRef } from '../ui/format.js';
import { OutsideLink, pathTo, TextLink } from '../ui/links.js';
import { Panel, Section } from '../ui/page.js';
import { OUTCOME } from '../ui/status.js';
import { Dim } from '../ui/text.js';
import classes from './report.module.css';

/** The page on which a person can do what the item needs, or else read the most about it. */
function pageOf({ ref, outcome, needs, pullRequest, runId, requestId }: ReportItemDto): string {
  const asked = needs.find(({ kind }) => kind === 'open_question');
  if (asked) return pathTo.run(asked.id);
  if (pullRequest?.id && ['pull_request', 'merged', 'closed'].includes(outcome))
    return pathTo.pullRequest(pullRequest.id);
  if (requestId && outcome !== 'working') return pathTo.request(requestId);
  return runId ? pathTo.run(runId) : pathTo.explanation(ref);
}

function ItemRow({ item }: { item: ReportItemDto }) {
  const { ref, url, title, outcome, pullRequest, costUsd, unpricedRuns } = item;
  const { summary, needs } = whatToSayOf(item);
  const cost = describeCost(costUsd, unpricedRuns);
  return (
    <Row
      status={OUTCOME[outcome]}
      title={
        <>
          <TextLink to={pageOf(item)}>{title || ref}</TextLink>&ensp;
          <Dim>
            <OutsideLink href={url}>{ref}</OutsideLink>
          </Dim>
        </>
      }
      detail={
        <>
          {summary}
          {needs.map((need, index) => (
            <p key={index} className={classes.need}>
              {need}
            </p>
          ))}
        </>
      }
      actions={
        <div className={classes.facts}>
          <span>
            {pullRequest && <OutsideLink href={pullRequest.url}>Pull request {shortRef(pullRequest.ref)}</OutsideLink>}
          </span>
          <span>{cost === 'unknown' ? <Dim>Cost unknown</Dim> : cost}</span>
        </div>
      }
    />
  );
}

export function ItemRows({ title, items }: { title: string; items: ReportItemDto[] }) {
  if (!items.length) return null;
  return (
    <Section title={title} count={items.length}>
      <Panel>
        <Rows>
          {items.map((item) => (
            <ItemRow key={`${item.ref} ${item.runId ?? item.requestId}`} item={item} />
          ))}
        </Rows>
      </Panel>
    </Section>
  );
}
