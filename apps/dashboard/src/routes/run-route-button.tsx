import { RotateCw } from 'lucide-react';
import { ActionButton, type WriteButtonProps } from '../ui/action-button.js';
import { useFollowUp } from '../ui/follow-up.js';
import { pathTo } from '../ui/links.js';

interface RunRouteButtonProps extends Pick<WriteButtonProps, 'size'> {
  routeId: string;
  itemRef: string;
  verb: string;
}

export function RunRouteButton({ routeId, itemRef, verb, size }: RunRouteButtonProps) {
  const followUp = useFollowUp();
  return (
    <ActionButton
      size={size}
      icon={RotateCw}
      act={(api) => api.runRoute({ path: { id: routeId }, body: { ref: itemRef } })}
      confirmation={{
        title: `Run the route on ${itemRef}?`,
        body: "It runs whether or not the item matches, and whichever marker it has. It joins its agent's line, and counts against budgets.",
        verb,
      }}
      onSuccess={({ queued }) => followUp(pathTo.request(queued))}
    >
      {verb}
    </ActionButton>
  );
}
