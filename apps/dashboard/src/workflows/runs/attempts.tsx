import { Stack, Text } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import type { StepAttemptDto, WorkflowRunDetailDto } from '#sdk';
import { nameOfActor, spelledOut } from '#wording';
import { useApiQuery } from '../../api/queries.js';
import { Row, Rows } from '../../overview/rows.js';
import { LinkButton, pathTo } from '../../ui/links.js';
import { Markdown } from '../../ui/markdown.js';
import { Loaded } from '../../ui/states.js';
import { ATTEMPT_STATUS, REQUEST_STATUS } from '../../ui/status.js';
import { Dim, Verbatim } from '../../ui/text.js';
import { Elapsed } from '../../ui/time.js';
import classes from './attempts.module.css';

/** The API calls a step running as soon as its request is queued. It is shown as waiting until it has a run. */
export const attemptStyleOf = ({ status, runId, waitingFor }: StepAttemptDto) =>
  status === 'running' && waitingFor && !runId ? REQUEST_STATUS.waiting : ATTEMPT_STATUS[status];

/** The content is rendered only once it is opened, since a run may have hundreds of long outputs. */
function Folded({ label, children }: { label: string; children: ReactNode }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <details className={classes.folded} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>{label}</summary>
      {isOpen && children}
    </details>
  );
}

function GateText({ id }: { id: string }) {
  const query = useApiQuery(['gate-shown', id], (api) => api.getGate({ path: { id } }), { live: false });
  return (
    <Loaded query={query} rows={1}>
      {({ gate }) => <Verbatim>{spelledOut(gate.shown)}</Verbatim>}
    </Loaded>
  );
}

function Outcome({ attempt, isCommand }: { attempt: StepAttemptDto; isCommand: boolean }) {
  const { summary, output, error, backTo, waitingFor, gateId, note, endedAt } = attempt;
  return (
    <Stack gap={6}>
      {waitingFor && <Text c="dimmed">Its request waits: {waitingFor}</Text>}
      {summary &&
        !error?.includes(summary) &&
        (isCommand ? <Verbatim>{summary}</Verbatim> : <Markdown>{summary}</Markdown>)}
      {error && <div className={classes.error}>{error}</div>}
      {backTo && <Text c="dimmed">The run went back to “{backTo}”.</Text>}
      {note && <div className={classes.note}>{note}</div>}
      {output && output.trim() !== summary && (
        <Folded label="Full output">
          <Verbatim>{output}</Verbatim>
        </Folded>
      )}
      {gateId && endedAt && (
        <Folded label="What was shown">
          <GateText id={gateId} />
        </Folded>
      )}
    </Stack>
  );
}

function WorkLink({ attempt: { runId, requestId } }: { attempt: StepAttemptDto }) {
  const to = runId ? pathTo.run(runId) : requestId && pathTo.request(requestId);
  return (
    to && (
      <LinkButton size="xs" to={to}>
        Open its {runId ? 'run' : 'request'}
      </LinkButton>
    )
  );
}

export function Attempts({ run: { attempts, definition } }: { run: WorkflowRunDetailDto }) {
  const commands = new Set(definition.steps.filter(({ type }) => type === 'shell').map(({ name }) => name));
  return (
    <Rows>
      {attempts.map((attempt, index) => {
        const { step, round, by, startedAt, endedAt } = attempt;
        const status = attemptStyleOf(attempt);
        return (
          <Row
            key={index}
            status={status}
            title={
              <>
                {step} {round > 1 && <Dim>round {round}</Dim>}
              </>
            }
            detail={
              <>
                {status.label}
                {by && `${attempt.status === 'lapsed' ? ', once approved' : ''} by ${nameOfActor(by)}`}
                {endedAt ? ' after ' : ' · '}
                <Elapsed from={startedAt} to={endedAt} />
              </>
            }
            since={endedAt ?? startedAt}
            actions={<WorkLink attempt={attempt} />}
            body={<Outcome attempt={attempt} isCommand={commands.has(step)} />}
          />
        );
      })}
    </Rows>
  );
}
