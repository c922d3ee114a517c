import { Group, Text } from '@mantine/core';
import { FileLock2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { TextLink } from './links.js';
import { Notice } from './notice.js';
import { Status, type StatusStyle } from './status.js';

const FROM_CONFIG = { label: 'From the config file', tone: 'quiet', icon: FileLock2 } as const;

export const ConfigMark = () => <Status status={FROM_CONFIG} iconOnly />;

/** `what` is the subject of the sentence, such as "This route". */
export function ConfigNotice({ what, children }: { what: string; children?: ReactNode }) {
  return (
    <Notice>
      {what} comes from the server&apos;s config file. To change it, edit the file and run parallax reload. {children}
    </Notice>
  );
}

/** The cell that names a project, route or workflow, with marks for its origin and its status. */
export function NameCell(props: { to: string; name: string; isFromConfig: boolean; status?: StatusStyle | false }) {
  return (
    <Group gap={8} wrap="nowrap">
      <Text truncate component="span">
        <TextLink strong to={props.to}>
          {props.name}
        </TextLink>
      </Text>
      {props.isFromConfig && <ConfigMark />}
      {props.status && <Status status={props.status} iconOnly="phone" />}
    </Group>
  );
}
