import { RotateCw, Square } from 'lucide-react';
import { useParams } from 'react-router';
import type { Parallax, WorkflowRunDetailDto } from '#sdk';
import { nameOfActor } from '#wording';
import { useApiQuery } from '../../api/queries.js';
import { ActionButton } from '../../ui/action-button.js';
import { Copyable } from '../../ui/copyable.js';
import { DetailPage } from '../../ui/detail-page.js';
import { Fact, Facts } from '../../ui/facts.js';
import { quoted } from '../../ui/format.js';
import { OutsideLink, pathTo, TextLink } from '../../ui/links.js';
import { Notice } from '../../ui/notice.js';
import { Panel, Section, WithAside } from '../../ui/page.js';
import { useNavigateIfStillHere } from '../../ui/redirect.js';
import { Loaded } from '../../ui/states.js';
import { Status, WORKFLOW_RUN_STATUS } from '../../ui/status.js';
import { Dim, Verbatim } from '../../ui/text.js';
import { Elapsed, RelativeTime } from '../../ui/time.js';
import { GateAnswer } from '../gates/gate-answer.js';
import { StepDiagram, type StepMark } from '../picture/picture.js';
import { WORKFLOWS_PAGE } from '../workflow-model.js';
import { Attempts, attemptStyleOf } from './attempts.js';

const CANCELING = {
  title: 'Cancel this workflow run?',
  body: 'The step that it is at is stopped, and no later one is taken. This cannot be undone.',
  verb: 'Cancel workflow run',
  danger: true,
};

export function WorkflowRunScreen() {
  const { id = '' } = useParams();
  const query = useApiQuery(
    ['workflow-run', id],
    async (api) => (await api.getWorkflowRun({ path: { id } })).workflowRun,
  );
  const run = query.data;
  const cancel = run && !run.endedAt && (
    <ActionButton
      icon={Square}
      act={(api) => api.cancelWorkflowRun({ path: { id } })}
      confirmation={{ ...CANCELING, about: id }}
      done={`${quoted(run.title)} is canceled.`}
    >
      Cancel run
    </ActionButton>
  );
  return (
    <DetailPage
      what="workflow run"
      query={query}
      parent={WORKFLOWS_PAGE}
      actions={cancel || (run && run.status !== 'completed' && <RunAgainButton key={id} run={run} />)}
    >
      {(run) => <WorkflowRun key={id} run={run} />}
    </DetailPage>
  );
}

/** Returns the page of the new run. A route's run carries the item's claim and outcome, so that one is retried. */
async function runAgain(api: Parallax, { id, parentRunId }: WorkflowRunDetailDto): Promise<string> {
  if (parentRunId) return pathTo.request((await api.retryRun({ path: { id: parentRunId } })).queued);
  return pathTo.workflowRun((await api.retryWorkflowRun({ path: { id } })).workflowRun.id);
}

function RunAgainButton({ run }: { run: WorkflowRunDetailDto }) {
  const navigate = useNavigateIfStillHere();
  return (
    <ActionButton
      icon={RotateCw}
      act={(api) => runAgain(api, run)}
      confirmation={{
        title: `Run ${quoted(run.title)} again?`,
        body: 'It begins at the first step of the workflow as that is now, with the same input or item.',
        verb: 'Run again',
      }}
      done={`${quoted(run.title)} runs again.`}
      onSuccess={(path) => navigate(path)}
    >
      Run again
    </ActionButton>
  );
}

function marksOf({ definition, attempts, step, endedAt }: WorkflowRunDetailDto): StepMark[] {
  return definition.steps.map(({ name }) => {
    const own = attempts.filter((attempt) => attempt.step === name);
    const latest = own.at(-1);
    return {
      status: latest && attemptStyleOf(latest),
      aside: own.length > 1 ? `round ${own.length}` : !latest && endedAt ? 'not reached' : undefined,
      timesBack: own.filter(({ backTo }) => backTo).length,
      isCurrent: !endedAt && name === step,
    };
  });
}

function OpenGate({ id }: { id: string }) {
  const query = useApiQuery(['gate', id], async (api) => (await api.getGate({ path: { id } })).gate);
  return (
    <Section title="Waiting for you">
      <Panel padded>
        <Loaded query={query} rows={2}>
          {(gate) => <GateAnswer gate={gate} />}
        </Loaded>
      </Panel>
    </Section>
  );
}

function WorkflowRun({ run }: { run: WorkflowRunDetailDto }) {
  const hasFailed = run.status === 'failed';
  const aside = (
    <>
      <WorkflowRunFacts run={run} />
      {run.input && (
        <Section title="Input">
          <Verbatim>{run.input}</Verbatim>
        </Section>
      )}
    </>
  );
  return (
    <WithAside aside={aside}>
      {run.gateId && <OpenGate key={run.gateId} id={run.gateId} />}
      {run.error && (
        <Notice tone={hasFailed ? 'bad' : 'quiet'} title={hasFailed ? 'The workflow failed' : undefined}>
          <span style={{ whiteSpace: 'pre-wrap' }}>{hasFailed ? run.error : nameOfActor(run.error)}</span>
        </Notice>
      )}
      <Section title="Steps">
        <Panel padded>
          <StepDiagram steps={run.definition.steps} marks={marksOf(run)} />
        </Panel>
      </Section>
      {run.attempts.length > 0 && (
        <Section title="What happened">
          <Panel>
            <Attempts run={run} />
          </Panel>
        </Section>
      )}
    </WithAside>
  );
}

function WorkflowRunFacts({ run }: { run: WorkflowRunDetailDto }) {
  return (
    <Section title="Details">
      <Facts>
        <Fact name="Status">
          <Status status={WORKFLOW_RUN_STATUS[run.status]} />
        </Fact>
        <Fact name="Workflow">
          <TextLink to={pathTo.workflow(run.workflowId)}>{run.name}</TextLink>
          <Dim> v{run.version}</Dim>
        </Fact>
        <Fact name="Item">{run.ref && <OutsideLink href={run.url}>{run.ref}</OutsideLink>}</Fact>
        <Fact name="Started by">
          {nameOfActor(run.startedBy)}
          {!['manual', run.startedBy].includes(run.origin) && <Dim> ({run.origin})</Dim>}
        </Fact>
        <Fact name="Route's run">
          {run.parentRunId && <TextLink to={pathTo.run(run.parentRunId)}>{run.parentRunId}</TextLink>}
        </Fact>
        <Fact name="Started">
          <RelativeTime at={run.createdAt} />
        </Fact>
        <Fact name={run.endedAt ? 'Took' : 'So far'}>
          <Elapsed from={run.createdAt} to={run.endedAt} />
        </Fact>
        <Fact name="Run">
          <Copyable value={run.id} what="workflow run id" />
        </Fact>
      </Facts>
    </Section>
  );
}
