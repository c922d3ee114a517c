import { RotateCw } from 'lucide-react';
import { ActionButton, type WriteButtonProps } from '../ui/action-button.js';
import { pathTo } from '../ui/links.js';
import { useNavigateIfStillHere } from '../ui/redirect.js';

interface RunRouteButtonProps extends Pick<WriteButtonProps, 'size'> {
  routeId: string;
  itemRef: string;
  verb: string;
}

export function RunRouteButton({ routeId, itemRef, verb, size }: RunRouteButtonProps) {
  const navigate = useNavigateIfStillHere();
  return (
    <ActionButton
      needs="member"
      size={size}
      icon={RotateCw}
      act={(api) => api.runRoute({ path: { id: routeId }, body: { ref: itemRef } })}
      confirmation={{
        title: `Run the route on ${itemRef}?`,
        body: "It runs whether or not the item matches, and whichever marker it has. It joins its agent's line, and counts against budgets.",
        verb,
      }}
      onSuccess={({ queued }) => navigate(pathTo.request(queued))}
    >
      {verb}
    </ActionButton>
  );
}
