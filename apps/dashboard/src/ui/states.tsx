import { Button, Skeleton, Stack, VisuallyHidden } from '@mantine/core';
import type { UseQueryResult } from '@tanstack/react-query';
import { Inbox, TriangleAlert, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import classes from './states.module.css';

export interface EmptyProps {
  icon?: LucideIcon;
  title: string;
  description?: ReactNode;
  /** Buttons for the next step. */
  children?: ReactNode;
}

export function Empty({ icon: Icon = Inbox, title, description, children }: EmptyProps) {
  return (
    <div className={classes.state}>
      <Icon size={20} />
      <strong>{title}</strong>
      {description && <p>{description}</p>}
      {children && <div className={classes.next}>{children}</div>}
    </div>
  );
}

interface FailureProps {
  title?: string;
  error: unknown;
  onRetry: () => void;
}

export function Failure({ title = 'This could not be loaded', error, onRetry }: FailureProps) {
  return (
    <div role="alert">
      <Empty icon={TriangleAlert} title={title} description={error instanceof Error && error.message}>
        <Button variant="default" onClick={onRetry}>
          Try again
        </Button>
      </Empty>
    </div>
  );
}

export function Loading({ rows = 4 }: { rows?: number }) {
  return (
    <Stack gap={22} p="md" role="status" aria-busy className={classes.loading}>
      <VisuallyHidden>Loading</VisuallyHidden>
      {Array.from({ length: rows }, (_, row) => (
        <Skeleton key={row} height={14} width={`${90 - ((row * 17) % 40)}%`} />
      ))}
    </Stack>
  );
}

interface LoadedProps<T> {
  query: UseQueryResult<T>;
  rows?: number;
  children: (data: T) => ReactNode;
}

/** Loaded data stays on screen when a later read fails, since the shell already says that the server is unreachable. */
export function Loaded<T>({ query, rows, children }: LoadedProps<T>) {
  if (query.data !== undefined) return children(query.data);
  if (query.error) return <Failure error={query.error} onRetry={() => void query.refetch()} />;
  return <Loading rows={rows} />;
}
