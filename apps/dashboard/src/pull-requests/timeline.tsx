import {
  CircleDot,
  Clock,
  Flag,
  GitMerge,
  GitPullRequest,
  GitPullRequestArrow,
  Hand,
  RotateCw,
  User,
  Wrench,
  Zap,
  type LucideIcon,
} from 'lucide-react';
import type { RoundDto, TimelineEntryDto } from '#sdk';
import { Row, Rows } from '../overview/rows.js';
import { shortSha } from '../ui/format.js';
import { LinkButton, pathTo, TextLink } from '../ui/links.js';
import { Panel, Section } from '../ui/page.js';
import { ROUND_RESULT } from '../ui/status.js';
import { Step, Steps } from '../ui/steps.js';
import { Dim } from '../ui/text.js';

const ICONS: Record<TimelineEntryDto['kind'], LucideIcon> = {
  followed: GitPullRequest,
  wait: Clock,
  rerun: RotateCw,
  flake: Zap,
  update: GitPullRequestArrow,
  repair: Wrench,
  round: Wrench,
  ask: Hand,
  person: User,
  merge: GitMerge,
  over: Flag,
  note: CircleDot,
};

export function Timeline({ entries }: { entries: TimelineEntryDto[] }) {
  return (
    <Section title="Timeline">
      <Steps>
        {entries.map(({ at, kind, text, headSha, runId }, index) => {
          const Icon = ICONS[kind];
          return (
            <Step key={index} icon={<Icon size={15} />} at={at} note={[shortSha(headSha)]}>
              {runId ? <TextLink to={pathTo.run(runId)}>{text}</TextLink> : text}
            </Step>
          );
        })}
      </Steps>
    </Section>
  );
}

export function Rounds({ rounds }: { rounds: RoundDto[] }) {
  if (!rounds.length) return null;
  return (
    <Section title="Repair rounds" count={rounds.length}>
      <Panel>
        <Rows>
          {rounds.map(({ number, reason, result, commit, startedAt, runIds: [runId] }) => {
            const status = ROUND_RESULT[result ?? (runId ? 'running' : 'waiting')];
            return (
              <Row
                key={number}
                status={status}
                title={
                  <>
                    Round {number}
                    <Dim>
                      &ensp;{status.label} {commit && <code>{shortSha(commit)}</code>}
                    </Dim>
                  </>
                }
                detail={reason}
                since={startedAt}
                actions={
                  runId && (
                    <LinkButton to={pathTo.run(runId)} size="xs" aria-label={`Open the run of round ${number}`}>
                      Open the run
                    </LinkButton>
                  )
                }
              />
            );
          })}
        </Rows>
      </Panel>
    </Section>
  );
}
