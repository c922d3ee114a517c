import type { ReactNode } from 'react';
import type { Receipt } from '#sdk';
import { spelledOut } from '#wording';
import { Fold } from '../ui/fold.js';
import { formatDuration } from '../ui/format.js';
import { pathTo, TextLink } from '../ui/links.js';
import { CHECK_RESULT, CLAIM_VERDICT, FOLLOW_UP, MERGE_STATUS, Status, type StatusStyle } from '../ui/status.js';
import { Dim, Verbatim } from '../ui/text.js';
import classes from './receipt.module.css';

const resultOf = (passed: boolean) => CHECK_RESULT[passed ? 'passed' : 'failed'];

function Group({ title, children }: { title: string; children: ReactNode[] }) {
  if (!children.length) return null;
  return (
    <div className={classes.group} role="group" aria-label={title}>
      <h3>{title}</h3>
      {children}
    </div>
  );
}

function Finding({ status, children }: { status: StatusStyle; children: ReactNode }) {
  return (
    <div className={classes.finding}>
      <Status status={status} />
      <div>{children}</div>
    </div>
  );
}

function Gate({ name, command, exitCode, output, seconds, failsOnBase }: Receipt['gates'][number]) {
  const title = (
    <>
      <Status status={{ ...resultOf(exitCode === 0), label: name }} />
      &ensp;
      <Dim>
        <code>{spelledOut(command)}</code>
      </Dim>
    </>
  );
  const ending = exitCode === null ? 'Killed' : `Exit code ${exitCode}`;
  const aside = `${failsOnBase ? 'Already fails on the base · ' : ''}${ending} · ${formatDuration(seconds * 1000)}`;
  return (
    <Fold title={title} aside={aside} startsOpen={exitCode !== 0} padded>
      <div className={classes.output} tabIndex={0} role="group" aria-label={`Output of ${name}`}>
        {output.trim() ? <Verbatim>{output.trimEnd()}</Verbatim> : <Dim>It printed nothing.</Dim>}
      </div>
    </Fold>
  );
}

function Merge({ merge }: { merge: NonNullable<Receipt['merges']>[number] }) {
  const { ref, branch, status, wasRebased, conflicts, gates } = merge;
  return (
    <>
      <Finding status={MERGE_STATUS[status]}>
        <TextLink to={pathTo.card(ref.slice(ref.indexOf('#') + 1))} strong>
          {ref}
        </TextLink>{' '}
        <Dim>
          <code>{branch}</code>
          {wasRebased && ', rebased'}
        </Dim>
        {conflicts.map((path) => (
          <div key={path}>
            <code>{spelledOut(path)}</code>
          </div>
        ))}
      </Finding>
      {gates.map((gate) => (
        <Gate key={gate.name} {...gate} />
      ))}
    </>
  );
}

function FollowUp({ kind, runId, agentProfile, reason }: Receipt['followUps'][number]) {
  const name = `${kind === 'fix' ? 'Fix' : 'Review'} by ${agentProfile}`;
  return (
    <Finding status={FOLLOW_UP[kind]}>
      {runId ? (
        <TextLink to={pathTo.run(runId)} strong>
          {name}
        </TextLink>
      ) : (
        name
      )}
      {reason && <Dim>{`\n${reason}`}</Dim>}
    </Finding>
  );
}

/** Lists everything that a receipt says was checked, with each result. */
export function Findings({ receipt }: { receipt: Receipt }) {
  const { followUps, merges = [], gates, claims, checks, unchecked = [] } = receipt;
  return (
    <>
      <Group title="Fixes and reviews">
        {followUps.map((followUp, index) => (
          <FollowUp key={index} {...followUp} />
        ))}
      </Group>
      <Group title="Merges">
        {merges.map((merge) => (
          <Merge key={merge.ref} merge={merge} />
        ))}
      </Group>
      <Group title="Gates">
        {gates.map((gate, index) => (
          <Gate key={index} {...gate} />
        ))}
      </Group>
      <Group title="What the agent claimed">
        {claims.map(({ text, verdict, detail }, index) => (
          <Finding key={index} status={CLAIM_VERDICT[verdict]}>
            “{text}”&ensp;<Dim>{detail}</Dim>
          </Finding>
        ))}
      </Group>
      <Group title="Checks">
        {checks.map(({ name, passed, detail }, index) => (
          <Finding key={index} status={resultOf(passed)}>
            {name}&ensp;<Dim>{detail}</Dim>
          </Finding>
        ))}
      </Group>
      <Group title="Could not be checked">
        {unchecked.map((why, index) => (
          <Finding key={index} status={CLAIM_VERDICT.unchecked}>
            {why}
          </Finding>
        ))}
      </Group>
    </>
  );
}
