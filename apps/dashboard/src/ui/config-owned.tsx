import { Group, Text } from '@mantine/core';
import { FileLock2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { TextLink } from './links.js';
import { Notice } from './notice.js';
import { Status, type Look } from './status.js';

const LOOK = { label: 'From the config file', tone: 'quiet', icon: FileLock2 } as const;

export const ConfigMark = () => <Status look={LOOK} iconOnly />;

/** `what` is such as "This route". */
export function ConfigNotice({ what, children }: { what: string; children?: ReactNode }) {
  return (
    <Notice>
      {what} comes from the server&apos;s config file. To change it, edit the file and run parallax reload. {children}
    </Notice>
  );
}

/** The cell that names a project, route or workflow, with marks for its origin and its status. */
export function NameCell(props: { to: string; name: string; isFromConfig: boolean; look?: Look | false }) {
  return (
    <Group gap={8} wrap="nowrap">
      <Text truncate component="span">
        <TextLink strong to={props.to}>
          {props.name}
        </TextLink>
      </Text>
      {props.isFromConfig && <ConfigMark />}
      {props.look && <Status look={props.look} iconOnly="phone" />}
    </Group>
  );
}
