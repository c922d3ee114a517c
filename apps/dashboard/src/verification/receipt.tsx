import { Group } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Receipt } from '#sdk';
import { counted } from '#wording';
import { Copyable, CopyIcon } from '../ui/copyable.js';
import { Fact, Facts } from '../ui/facts.js';
import { Fold } from '../ui/fold.js';
import { formatCount, formatDollars, shortSha } from '../ui/format.js';
import { OutsideLink } from '../ui/links.js';
import { Panel, Section } from '../ui/page.js';
import { Status, VERDICT } from '../ui/status.js';
import { Dim, Verbatim } from '../ui/text.js';
import { Diff } from './diff.js';
import { Findings } from './findings.js';
import { KeptFiles } from './kept-files.js';
import classes from './receipt.module.css';

function describeUse({ model, turns, inputTokens, outputTokens, costUsd }: Receipt): string {
  return [
    model,
    turns !== null && counted(turns, 'turn'),
    inputTokens !== null && `${formatCount(inputTokens)} tokens in`,
    outputTokens !== null && `${formatCount(outputTokens)} out`,
    !!costUsd && formatDollars(costUsd),
  ]
    .filter(Boolean)
    .join(' · ');
}

interface ReceiptProps {
  runId: string;
  receipt: Receipt;
}

function ReceiptFacts({ runId, receipt }: ReceiptProps) {
  const { lane, commits, pullRequest, followUps } = receipt;
  return (
    <Facts>
      <Fact name={followUps.length ? 'Used in all' : 'Used'}>{describeUse(receipt)}</Fact>
      {lane && (
        <>
          <Fact name="Repository">
            {lane.repository}{' '}
            <Dim>
              at <code>{shortSha(lane.commit)}</code>, from {lane.baseBranch} at <code>{shortSha(lane.base)}</code>
              {lane.isPushed && ', pushed'}
            </Dim>
          </Fact>
          <Fact name="Lane">{lane.branch ? <Copyable value={lane.branch} what="branch" /> : 'Read-only'}</Fact>
        </>
      )}
      <Fact name="Commits">
        {commits.length > 0 && (
          <ol tabIndex={commits.length > 5 ? 0 : undefined} aria-label="Commits">
            {commits.map(({ sha, subject }) => (
              <li key={sha}>
                <Dim>
                  <code>{shortSha(sha)}</code>
                </Dim>{' '}
                {subject}
              </li>
            ))}
          </ol>
        )}
      </Fact>
      <KeptFiles runId={runId} receipt={receipt} />
      <Fact name="Pull request">
        {pullRequest && (
          <>
            <OutsideLink href={pullRequest.url}>#{pullRequest.number}</OutsideLink>{' '}
            <Dim>
              at <code>{shortSha(pullRequest.headSha)}</code>
            </Dim>
          </>
        )}
      </Fact>
    </Facts>
  );
}

/** Shows a run's receipt and its diff. Pages other than the run's own pass a `link` to the run. */
export function ReceiptSections({ runId, receipt, link }: ReceiptProps & { link?: ReactNode }) {
  const { meaning, ...status } = VERDICT[receipt.verdict];
  const { diff, lane, followUps } = receipt;
  const json = JSON.stringify(receipt, null, 2);
  const wasFixed = followUps.some(({ kind, runId }) => kind === 'fix' && runId);
  const actions = (
    <Group gap={8}>
      {link}
      <CopyIcon value={json} what="the receipt as JSON" />
    </Group>
  );
  return (
    <>
      <Section title="Receipt" actions={actions}>
        <Panel>
          <div className={classes.verdict}>
            <Status status={status} />
            <Dim>
              {meaning} {wasFixed && 'It was sent back, and the evidence here is of its last attempt.'}
            </Dim>
          </div>
          <div className={classes.facts}>
            <ReceiptFacts runId={runId} receipt={receipt} />
          </div>
          <Findings receipt={receipt} />
          <Fold title={<Dim>JSON</Dim>} padded>
            <div className={classes.output} tabIndex={0} role="group" aria-label="The receipt as JSON">
              <Verbatim>{json}</Verbatim>
            </div>
          </Fold>
        </Panel>
      </Section>
      {!!diff?.filesChanged && <Diff diff={diff} lane={lane} />}
    </>
  );
}
