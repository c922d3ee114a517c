import { Text } from '@mantine/core';
import type { AgentDto, PauseDto, PauseTargetDto } from '#sdk';
import { describeResume, nameOfActor } from '#wording';
import { usePauses } from '../api/lists.js';
import { TextField } from '../forms/fields.js';
import { FormDialogButton } from '../forms/form-dialog.js';
import { ActionButton, type WriteButtonProps } from '../ui/action-button.js';
import { Notice } from '../ui/notice.js';
import { RelativeTime } from '../ui/time.js';

interface PauseProps extends WriteButtonProps {
  target: PauseTargetDto;
}

const nameOf = ({ agentProfile, routeId }: PauseTargetDto) => agentProfile ?? (routeId ? 'the route' : 'everything');

export function PauseButton({ target, ...props }: PauseProps) {
  return (
    <FormDialogButton
      button={{ children: 'Pause', ...props }}
      title={`Pause ${nameOf(target)}?`}
      verb="Pause"
      initial={target}
      submit={(api, body) => api.pause({ body })}
      done={`Paused ${nameOf(target)}.`}
    >
      <Text>Runs under way go on. New work waits in line until you resume.</Text>
      <TextField path="reason" label="Reason" placeholder="For whoever finds it paused" />
    </FormDialogButton>
  );
}

export function ResumeButton({ target }: { target: PauseTargetDto }) {
  return (
    <ActionButton
      size="xs"
      act={(api) => api.resume({ body: target })}
      done={(result) => describeResume(target.all ? undefined : nameOf(target), result)}
    >
      Resume
    </ActionButton>
  );
}

/** An agent that is backing off also gets Resume, which ends its wait. */
export function PauseOrResume({ agent: { profile, pause, rest } }: { agent: AgentDto }) {
  const target = { agentProfile: profile };
  return pause?.scope === 'agent' || rest ? (
    <ResumeButton target={target} />
  ) : (
    <PauseButton size="xs" target={target} />
  );
}

export function PausedBy({ pause: { actor, pausedAt, reason } }: { pause: PauseDto }) {
  return (
    <>
      By {nameOfActor(actor)}, <RelativeTime at={pausedAt} />
      {reason && `: ${reason}`}
    </>
  );
}

export const useGeneralPause = () => usePauses().data?.find(({ scope }) => scope === 'all');

export function GeneralPauseNotice() {
  const pause = useGeneralPause();
  return (
    pause && (
      <Notice tone="attention" title="Everything is paused" actions={<ResumeButton target={{ all: true }} />}>
        <PausedBy pause={pause} />
      </Notice>
    )
  );
}
