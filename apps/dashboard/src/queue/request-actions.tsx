import type { RequestDto } from '#sdk';
import { counted } from '#wording';
import { ActionButton, type WriteButtonProps } from '../ui/action-button.js';
import { quoted } from '../ui/format.js';

const DROP_WARNING = 'A route leaves a dropped item alone until a trusted person triggers it again.';

export function RequestActions({ request, size }: { request: RequestDto } & Pick<WriteButtonProps, 'size'>) {
  const { id, title, status, heldFor } = request;
  const untrustedWarning = {
    title: "Release a stranger's work?",
    body: `The agent will act on text from someone whom the route does not trust. Read “${title}” first.`,
    verb: 'Release',
  };
  return (
    <>
      {status === 'held' && (
        <ActionButton
          size={size}
          act={(api) => api.releaseRequest({ path: { id } })}
          confirmation={heldFor === 'untrusted' ? untrustedWarning : undefined}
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
