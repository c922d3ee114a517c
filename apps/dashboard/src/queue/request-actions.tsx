import type { RequestDto } from '#sdk';
import { counted } from '#wording';
import { ActionButton, type WriteButtonProps } from '../ui/action-button.js';

const A_DROP_LASTS = 'A route leaves a dropped item alone until a trusted person triggers it again.';

export function RequestActions({ request, size }: { request: RequestDto } & Pick<WriteButtonProps, 'size'>) {
  const { id, title, status, heldFor } = request;
  const vouching = {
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
          confirmation={heldFor === 'untrusted' ? vouching : undefined}
          done="Released."
        >
          Release
        </ActionButton>
      )}
      <ActionButton
        size={size}
        act={(api) => api.dropRequest({ path: { id } })}
        confirmation={{
          title: 'Drop this request?',
          body: `“${title}” leaves the line without a run. ${A_DROP_LASTS}`,
          verb: 'Drop',
          danger: true,
        }}
        done="Dropped."
      >
        Drop
      </ActionButton>
    </>
  );
}

export function DropAllButton({ status, size }: { status: 'held' | 'parked' } & Pick<WriteButtonProps, 'size'>) {
  return (
    <ActionButton
      size={size}
      act={(api) => api.dropRequests({ body: { status } })}
      confirmation={{
        title: `Drop all ${status} work?`,
        body: `This covers every agent and project. ${A_DROP_LASTS}`,
        verb: 'Drop all',
        danger: true,
      }}
      done={({ dropped }) => `Dropped ${counted(dropped, 'request')}.`}
    >
      Drop all {status}
    </ActionButton>
  );
}
