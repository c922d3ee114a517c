import { ActionButton } from '../ui/action-button.js';

export function PollNowButton() {
  return (
    <ActionButton size="xs" act={(api) => api.resync()} done="Every project is being polled.">
      Poll now
    </ActionButton>
  );
}
