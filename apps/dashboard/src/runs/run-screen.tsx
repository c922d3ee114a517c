import { Box, Tabs } from '@mantine/core';
import { Ban, SearchX } from 'lucide-react';
import { useParams } from 'react-router';
import type { RunDetailDto } from '#sdk';
import { capitalised } from '#wording';
import { useApiQuery } from '../api/queries.js';
import { hasStatus } from '../api/query-client.js';
import { CopyIcon } from '../ui/copyable.js';
import { Markdown } from '../ui/markdown.js';
import { Notice } from '../ui/notice.js';
import { Page, Panel, Section, WithAside } from '../ui/page.js';
import { Empty, Loaded } from '../ui/states.js';
import { Verbatim } from '../ui/verbatim.js';
import { ReceiptSections } from '../verification/receipt.js';
import { CancelButton } from './cancel.js';
import { Causes } from './causes.js';
import { Effects } from './effects.js';
import { Question } from './question.js';
import { isRetryable, RetryButton, RunAgainButton } from './retry.js';
import { RunFacts } from './run-facts.js';
import { Steering } from './steering.js';
import { Transcript } from './transcript/transcript.js';

export function RunScreen() {
  const { id = '' } = useParams();
  const query = useApiQuery(['run', id], async (api) => (await api.getRun({ path: { id } })).run);
  const run = query.data;
  return (
    <Page
      title={run?.title ?? 'Run'}
      parent={{ label: 'Runs', to: '/runs' }}
      actions={
        run &&
        (run.endedAt ? (
          isRetryable(run) ? (
            !run.receipt.merges && <RetryButton run={run} />
          ) : (
            <RunAgainButton run={run} />
          )
        ) : (
          <CancelButton runId={id} icon={Ban} />
        ))
      }
    >
      {hasStatus(query.error, 404) ? (
        <Empty icon={SearchX} title="There is no such run" description={query.error?.message} />
      ) : (
        <Loaded query={query}>{(run) => <RunDetail key={id} run={run} />}</Loaded>
      )}
    </Page>
  );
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
      {run.summary && run.summary !== run.error && (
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
      <Effects runId={run.id} />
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
