import type { RequestDto } from '#sdk';
import { counted } from '#wording';
import { ActionButton, type WriteButtonProps } from '../ui/action-button.js';
import { quoted } from '../ui/format.js';
import { ReadAndReleaseButton } from './held-text.js';

const DROP_WARNING = 'A route leaves a dropped item alone until a trusted person triggers it again.';

export function RequestActions({ request, size }: { request: RequestDto } & Pick<WriteButtonProps, 'size'>) {
  const { id, title, status, heldFor } = request;
  return (
    <>
      {status === 'held' && heldFor === 'untrusted' && <ReadAndReleaseButton id={id} size={size} />}
      {status === 'held' && heldFor !== 'untrusted' && (
        <ActionButton
          size={size}
          act={(api) => api.releaseRequest({ path: { id }, body: { heldFor: heldFor ?? undefined } })}
          done={`Released ${quoted(title)}.`}
        >
          Release
        </ActionButton>
      )}
      <ActionButton
        size={size}
        act={(api) => api.dropRequest({ path: { id } })}
        confirmation={{
          title: 'Drop this request?',
          body: `“${title}” leaves the line without a run. ${DROP_WARNING}`,
          verb: 'Drop',
          danger: true,
        }}
        done={`Dropped ${quoted(title)}.`}
      >
        Drop
      </ActionButton>
    </>
  );
}

interface DropAllProps extends Pick<WriteButtonProps, 'size'> {
  status: 'held' | 'parked';
  /** How many the screen shows. The question is withdrawn if that changes. */
  count: number;
}

export function DropAllButton({ status, count, size }: DropAllProps) {
  return (
    <ActionButton
      size={size}
      act={(api) => api.dropRequests({ body: { status } })}
      confirmation={{
        title: `Drop all ${status} work?`,
        body: `This covers every agent and project. ${DROP_WARNING}`,
        verb: 'Drop all',
        about: count,
        danger: true,
      }}
      done={({ dropped }) => `Dropped ${counted(dropped, 'request')}.`}
    >
      Drop all {status}
    </ActionButton>
  );
}
