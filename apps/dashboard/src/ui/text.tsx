import { Text, type TextProps } from '@mantine/core';
import type { ReactNode } from 'react';
import classes from './text.module.css';

/** Secondary text within a line. */
export function Dim({ children }: { children: ReactNode }) {
  return <span style={{ color: 'var(--dim)', fontWeight: 400 }}>{children}</span>;
}

/** Small secondary text on a line of its own. */
export const Caption = (props: TextProps & { title?: string; children: ReactNode }) => (
  <Text size="xs" c="dimmed" {...props} />
);

/** Text exactly as it is, such as a prompt or a command. */
export function Verbatim({ children }: { children: ReactNode }) {
  return <pre className={classes.verbatim}>{children}</pre>;
}
