import type { RunDetailDto, UsageDto } from '#sdk';
import { useRunners } from '../api/lists.js';
import { FollowedPullFact } from '../pull-requests/pull-links.js';
import { Copyable } from '../ui/copyable.js';
import { Fact, Facts } from '../ui/facts.js';
import { formatCount, formatDollars, formatDuration } from '../ui/format.js';
import { OutsideLink, pathTo, TextLink } from '../ui/links.js';
import { Section } from '../ui/page.js';
import { runStyleOf, Status, VERDICT } from '../ui/status.js';
import { Dim } from '../ui/text.js';
import { RelativeTime } from '../ui/time.js';
import { RunTime, WaitTime } from './run-columns.js';

function describeTokens({ inputTokens, outputTokens, totalTokens }: UsageDto) {
  if (inputTokens === undefined || outputTokens === undefined) return totalTokens && formatCount(totalTokens);
  return `${formatCount(inputTokens)} in, ${formatCount(outputTokens)} out`;
}

export function RunFacts({ run }: { run: RunDetailDto }) {
  const runner = useRunners().data?.find(({ id }) => id === run.runnerId);
  const { usage } = run;
  return (
    <Section title="Details">
      <Facts>
        <Fact name="Status">
          <Status status={runStyleOf(run)} />
        </Fact>
        <Fact name="Verdict">{run.verdict !== 'pending' && <Status status={VERDICT[run.verdict]} />}</Fact>
        <Fact name="Follows">
          {run.followsRunId && <TextLink to={pathTo.run(run.followsRunId)}>{run.followsRunId}</TextLink>}
        </Fact>
        <Fact name="Item">{run.triggerRef && <OutsideLink href={run.triggerUrl}>{run.triggerRef}</OutsideLink>}</Fact>
        {run.triggerRef && <FollowedPullFact itemRef={run.triggerRef} />}
        <Fact name="Agent">
          <TextLink to={pathTo.agent(run.agentProfile)}>{run.agentProfile}</TextLink>
          {runner && <Dim> on {runner.name}</Dim>}
        </Fact>
        <Fact name="Workflow">
          {run.workflowRunId && <TextLink to={pathTo.workflowRun(run.workflowRunId)}>{run.workflowRunId}</TextLink>}
        </Fact>
        <Fact name="Route">
          {run.routeName && (
            <>
              <TextLink to={pathTo.route(run.routeId)}>{run.routeName}</TextLink>
              <Dim> v{run.routeVersion}</Dim>
            </>
          )}
        </Fact>
        <Fact name="Requested">
          <RelativeTime at={run.requestedAt} />
        </Fact>
        <Fact name="Waited">
          <WaitTime run={run} />
        </Fact>
        <Fact name="Ran">
          {run.startedAt && (
            <>
              <RunTime run={run} />
              <Dim> of {formatDuration(run.timeoutSeconds * 1000)} allowed</Dim>
            </>
          )}
        </Fact>
        <Fact name="Model">{usage?.model}</Fact>
        <Fact name="Tokens">{usage && describeTokens(usage)}</Fact>
        <Fact name="Cost">{usage?.costUsd ? formatDollars(usage.costUsd) : !!usage?.inputTokens && 'Unknown'}</Fact>
        <Fact name="Run">
          <Copyable value={run.id} what="run id" />
        </Fact>
        <Fact name="Session">{run.hermesSessionId && <Copyable value={run.hermesSessionId} what="session id" />}</Fact>
      </Facts>
    </Section>
  );
}
