import { Button, Group, Modal, Text } from '@mantine/core';
import { useWindowEvent } from '@mantine/hooks';
import { useBlocker } from 'react-router';
import { ACTS } from '../ui/click-guard.js';

/** Pass this as the state of a navigation that follows a save or a deletion, to skip the warning. */
export const NOTHING_TO_LOSE = { nothingToLose: true };

/** Asks before a link, the back button, a reload or closing the tab throws edits away. */
export function LeaveWarning({ when }: { when: boolean }) {
  const blocker = useBlocker(
    ({ currentLocation, nextLocation: { pathname, state }, historyAction }) =>
      when && pathname !== currentLocation.pathname && !(String(historyAction) !== 'POP' && state === NOTHING_TO_LOSE),
  );
  useWindowEvent('beforeunload', (event) => when && event.preventDefault());
  return (
    <Modal opened={blocker.state === 'blocked'} onClose={() => blocker.reset?.()} title="Leave without saving?">
      <Text>Your edits have not been saved, and will be lost.</Text>
      <Group justify="flex-end" gap={8} mt="lg">
        <Button variant="default" data-autofocus onClick={() => blocker.reset?.()}>
          Keep editing
        </Button>
        <Button {...ACTS} color="red" onClick={() => blocker.proceed?.()}>
          Discard and leave
        </Button>
      </Group>
    </Modal>
  );
}
