import { Box, Tabs } from '@mantine/core';
import { Ban } from 'lucide-react';
import { useParams } from 'react-router';
import type { RunDetailDto } from '#sdk';
import { capitalised } from '#wording';
import { useApiQuery } from '../api/queries.js';
import { CopyIcon } from '../ui/copyable.js';
import { DetailPage } from '../ui/detail-page.js';
import { LinkButton, pathTo } from '../ui/links.js';
import { Markdown } from '../ui/markdown.js';
import { Notice } from '../ui/notice.js';
import { Panel, Section, WithAside } from '../ui/page.js';
import { Verbatim } from '../ui/text.js';
import { ReceiptSections } from '../verification/receipt.js';
import { Causes } from './causes.js';
import { Effects } from './effects.js';
import { QuestionNotice } from './open-question.js';
import { Question } from './question.js';
import { CancelButton, isRetryable, RetryButton, RunAgainButton } from './run-actions.js';
import { RunFacts } from './run-facts.js';
import { Steering } from './steering.js';
import { Transcript } from './transcript/transcript.js';

export function RunScreen() {
  const { id = '' } = useParams();
  const query = useApiQuery(['run', id], async (api) => (await api.getRun({ path: { id } })).run);
  const run = query.data;
  return (
    <DetailPage
      what="run"
      query={query}
      parent={{ label: 'Runs', to: '/runs' }}
      actions={run && <RunAction key={run.id} run={run} />}
    >
      {(run) => <RunDetail key={id} run={run} />}
    </DetailPage>
  );
}

function RunAction({ run }: { run: RunDetailDto }) {
  if (!run.endedAt) return <CancelButton runId={run.id} icon={Ban} />;
  if (run.retryRequestId) return <LinkButton to={pathTo.request(run.retryRequestId)}>See its retry</LinkButton>;
  return isRetryable(run) ? !run.receipt.merges && <RetryButton run={run} /> : <RunAgainButton run={run} />;
}

function RunDetail({ run }: { run: RunDetailDto }) {
  const { approvalDetail: question } = run;
  const receipt = (run.endedAt || run.isBeingChecked) && <ReceiptSections runId={run.id} receipt={run.receipt} />;
  // Without evidence, the transcript is the better thing to read first.
  const hasEvidence = run.verdict !== 'unverified' || !!run.receipt.lane || !!run.receipt.unchecked;
  return (
    <WithAside
      aside={
        <>
          <RunFacts run={run} />
          <Causes runId={run.id} />
        </>
      }
    >
      {question && (
        <Notice
          tone="attention"
          title={`${run.agentProfile} ${question.kind === 'clarify' ? 'asks' : 'needs approval'}`}
        >
          <Question runId={run.id} question={question} />
        </Notice>
      )}
      {run.question && !run.followsRunId && <QuestionNotice runId={run.id} />}
      {run.isBeingChecked ? (
        <Notice tone="active" title={`${run.agentProfile} has finished, and the work is being checked`}>
          <span style={{ whiteSpace: 'pre-wrap' }}>{run.statusReason}</span>
        </Notice>
      ) : (
        run.statusReason && <Notice tone="attention">{capitalised(run.statusReason)}</Notice>
      )}
      {run.stuckReason && (
        <Notice tone="attention" title={`${run.agentProfile} said that it is stuck`}>
          <span style={{ whiteSpace: 'pre-wrap' }}>{run.stuckReason}</span>
        </Notice>
      )}
      {run.error && (
        <Notice
          tone={run.status === 'failed' ? 'bad' : 'quiet'}
          title={run.status === 'failed' ? 'The run failed' : undefined}
        >
          <span style={{ whiteSpace: 'pre-wrap' }}>{run.error}</span>
        </Notice>
      )}
      {run.lateStatus && (
        <Notice>After the forced cancel, its runner reported that it ended as {run.lateStatus}.</Notice>
      )}
      {run.summary && run.summary !== run.error && (run.summary !== run.question || run.followsRunId) && (
        <Section title="Result">
          <Panel padded>
            <Markdown>{run.summary}</Markdown>
          </Panel>
        </Section>
      )}
      {hasEvidence && receipt}
      <Panel>
        <Tabs defaultValue="transcript" keepMountedMode="display-none">
          <Tabs.List>
            <Tabs.Tab value="transcript">Transcript</Tabs.Tab>
            <Tabs.Tab value="prompt">Prompt</Tabs.Tab>
            {run.output && <Tabs.Tab value="answer">Full answer</Tabs.Tab>}
          </Tabs.List>
          <Tabs.Panel value="transcript">
            <Transcript runId={run.id} />
            <Steering run={run} />
          </Tabs.Panel>
          <ExactText value="prompt" text={run.prompt} />
          {run.output && <ExactText value="answer" text={run.output} />}
        </Tabs>
      </Panel>
      {!hasEvidence && receipt}
      <Effects run={run} />
    </WithAside>
  );
}

function ExactText({ value, text }: { value: string; text: string }) {
  return (
    <Tabs.Panel value={value} p={12} pos="relative">
      <Box pos="absolute" top={18} right={18} bg="var(--sunken)">
        <CopyIcon value={text} what={value} />
      </Box>
      <Verbatim>{text}</Verbatim>
    </Tabs.Panel>
  );
}
