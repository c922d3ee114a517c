import { Group, Text } from '@mantine/core';
import type { ProjectDto } from '#sdk';
import { useSource } from '../api/sources.js';

/** What a project watches, after its source's icon. */
export function Watches({ project }: { project: ProjectDto }) {
  const source = useSource(project.provider);
  return (
    <Group gap={6} wrap="nowrap">
      {source && (
        <svg
          role="img"
          aria-label={source.name}
          viewBox="0 0 24 24"
          width={14}
          height={14}
          fill="none"
          stroke="currentColor"
          strokeWidth={2}
          strokeLinecap="round"
          strokeLinejoin="round"
          style={{ flex: 'none' }}
        >
          {source.icon.map((path) => (
            <path key={path} d={path} />
          ))}
        </svg>
      )}
      <Text truncate inherit component="span">
        {project.watches}
      </Text>
    </Group>
  );
}
