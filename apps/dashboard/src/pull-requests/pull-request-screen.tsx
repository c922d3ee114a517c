import { useParams } from 'react-router';
import type { PullRequestDetailDto, PullRequestDto } from '#sdk';
import { useApiQuery } from '../api/queries.js';
import { DetailPage } from '../ui/detail-page.js';
import { Fact, Facts } from '../ui/facts.js';
import { formatDollars, shortSha } from '../ui/format.js';
import { OutsideLink, pathTo, TextLink } from '../ui/links.js';
import { Notice } from '../ui/notice.js';
import { Section, WithAside } from '../ui/page.js';
import { pullStyleOf, Status } from '../ui/status.js';
import { Dim } from '../ui/text.js';
import { RelativeTime } from '../ui/time.js';
import { MERGE_POLICIES } from './follow-fields.js';
import { HoldActions, StopFollowingButton } from './pull-actions.js';
import { Rounds, Timeline } from './timeline.js';

export function PullRequestScreen() {
  const { id = '' } = useParams();
  const query = useApiQuery(['pull request', id], async (api) => {
    const detail = await api.getPullRequest({ path: { id } });
    return { ...detail, title: detail.pullRequest.title || detail.pullRequest.ref };
  });
  return (
    <DetailPage
      what="pull request"
      query={query}
      parent={{ label: 'Pull requests', to: '/pull-requests' }}
      actions={query.data && <StopFollowingButton pull={query.data.pullRequest} />}
    >
      {(detail) => <PullRequest {...detail} />}
    </DetailPage>
  );
}

function PullRequest({ pullRequest: pull, rounds, timeline }: PullRequestDetailDto) {
  const { label, tone } = pullStyleOf(pull);
  return (
    <WithAside aside={<PullFacts pull={pull} />}>
      {pull.problem && (
        <Notice tone="bad" title="Parallax cannot reach it">
          {pull.problem}
        </Notice>
      )}
      <Notice tone={tone} title={label} actions={pull.canResume && <HoldActions pull={pull} size="xs" />}>
        {pull.reason}
      </Notice>
      <Rounds rounds={rounds} />
      <Timeline entries={timeline} />
    </WithAside>
  );
}

function PullFacts({ pull }: { pull: PullRequestDto }) {
  const { mergedAt, mergedBy, costUsd, flakes } = pull;
  return (
    <Section title="Details">
      <Facts>
        <Fact name="Status">
          <Status status={pullStyleOf(pull)} />
        </Fact>
        <Fact name="Pull request">
          <OutsideLink href={pull.url}>{pull.ref}</OutsideLink>
        </Fact>
        <Fact name="Item">
          {pull.itemRef !== pull.ref && <OutsideLink href={pull.itemUrl}>{pull.itemRef}</OutsideLink>}
        </Fact>
        <Fact name="Branch">
          {pull.headBranch && (
            <>
              {pull.headBranch} <Dim>into</Dim> {pull.baseBranch}
            </>
          )}
        </Fact>
        <Fact name="Head">
          <code>{shortSha(pull.headSha)}</code>
        </Fact>
        <Fact name="Route">
          <TextLink to={pathTo.route(pull.routeId)}>{pull.routeName}</TextLink>
        </Fact>
        <Fact name="Agent">
          <TextLink to={pathTo.agent(pull.agentProfile)}>{pull.agentProfile}</TextLink>
        </Fact>
        <Fact name="Merge">{MERGE_POLICIES[pull.merge]}</Fact>
        <Fact name="Rounds">
          {pull.rounds} <Dim>of {pull.maxRounds} allowed</Dim>
        </Fact>
        <Fact name="Flakes">{[...new Set(flakes.map(({ check }) => check))].join(', ')}</Fact>
        <Fact name="Cost">{costUsd ? formatDollars(costUsd) : 'Unknown'}</Fact>
        <Fact name="Opened">
          <RelativeTime at={pull.openedAt} />, by <TextLink to={pathTo.run(pull.runId)}>its first run</TextLink>
        </Fact>
        <Fact name="Merged">
          {mergedAt && (
            <>
              <RelativeTime at={mergedAt} />
              {mergedBy && `, by ${mergedBy === 'parallax' ? 'Parallax' : mergedBy}`}
            </>
          )}
        </Fact>
        <Fact name="Revert">{pull.revertUrl && <OutsideLink href={pull.revertUrl}>Its pull request</OutsideLink>}</Fact>
      </Facts>
    </Section>
  );
}
