import { notifications } from '@mantine/notifications';

const MOST_SHOWN = 2;

const shown: string[] = [];

/** Says what an action did. An older notice makes room, so that this one never waits behind it. */
export function announce(message: string): void {
  for (const id of shown.splice(0, shown.length - MOST_SHOWN + 1)) notifications.hide(id);
  shown.push(notifications.show({ role: 'status', message }));
}
