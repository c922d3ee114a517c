import { ActionIcon, Menu } from '@mantine/core';
import { Ellipsis, type LucideIcon } from 'lucide-react';
import type { Parallax } from '#sdk';
import type { Role } from '#wording';
import { useObstacles } from '../api/session.js';
import { useAction } from '../api/use-action.js';
import { ACTS } from './click-guard.js';
import { subjectOf, useConfirm, type Confirmation } from './confirm.js';

interface Call {
  act: (api: Parallax) => Promise<unknown>;
  done: string;
  confirmation?: Confirmation;
  onSuccess?: () => void;
}

/** Either opens something, or makes one call of the API. */
type MenuEntry = { label: string; icon: LucideIcon; needs?: Role } & ({ open: () => void } | Call);

/** A menu of secondary actions on the thing named `of`. It leaves out those that the person's role does not allow. */
export function RowMenu({ of, entries }: { of: string; entries: (MenuEntry | false)[] }) {
  const obstacleTo = useObstacles();
  const { mutate, isPending } = useAction((api, { act }: Call) => act(api), {
    done: (_result, { done }) => done,
    onSuccess: (_result, { onSuccess }) => onSuccess?.(),
  });
  const offered = entries.filter((entry) => entry !== false).filter(({ needs }) => !obstacleTo(needs));
  const confirm = useConfirm(offered.map((entry) => subjectOf('act' in entry ? entry.confirmation : undefined)).join());
  const choose = (entry: MenuEntry) => {
    if ('open' in entry) entry.open();
    else if (entry.confirmation) confirm(entry.confirmation, () => mutate(entry));
    else mutate(entry);
  };
  if (!offered.length) return null;
  return (
    <Menu>
      <Menu.Target>
        <ActionIcon {...ACTS} aria-label={`Actions for ${of}`} loading={isPending} style={{ verticalAlign: 'middle' }}>
          <Ellipsis size={16} />
        </ActionIcon>
      </Menu.Target>
      <Menu.Dropdown miw={160}>
        {offered.map((entry) => (
          <Menu.Item
            key={entry.label}
            leftSection={<entry.icon size={14} />}
            color={'act' in entry && entry.confirmation?.danger ? 'red' : undefined}
            onClick={() => choose(entry)}
          >
            {entry.label}
          </Menu.Item>
        ))}
      </Menu.Dropdown>
    </Menu>
  );
}
