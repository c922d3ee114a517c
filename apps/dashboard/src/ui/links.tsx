import { Button, type ButtonProps } from '@mantine/core';
import { ArrowUpRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import classes from './links.module.css';

const part = encodeURIComponent;

/** When a route starts a workflow, the run's agent is this prefix followed by the workflow's id. */
const WORKFLOW_AGENT = 'workflow:';

const workflow = (id: string) => `/workflows/${part(id)}`;

/** Builds the addresses of screens that other screens link to. */
export const pathTo = {
  run: (id: string) => `/runs/${part(id)}`,
  request: (id: string) => `/queue/${part(id)}`,
  pullRequest: (id: string) => `/pull-requests/${part(id)}`,
  card: (number: number | string) => `/kanban/${part(number)}`,
  line: (profile: string) => `/queue?agent=${part(profile)}`,
  agent: (profile: string) =>
    profile.startsWith(WORKFLOW_AGENT)
      ? workflow(profile.slice(WORKFLOW_AGENT.length))
      : `/agents?agent=${part(profile)}`,
  route: (id: string) => `/routes/${part(id)}`,
  newRoute: () => '/routes/-/new',
  workflow,
  newWorkflow: () => '/workflows/-/new',
  workflowRun: (id: string) => `/workflows/runs/${part(id)}`,
  project: (id: string) => `/projects/${part(id)}`,
  channel: (name: string, seq?: number | null) => `/channels?name=${part(name)}${seq ? `&at=${seq}` : ''}`,
  explanation: (ref: string) => `/activity?explain=${part(ref)}`,
};

/** A link within the dashboard, in the colour of the text around it. */
export function TextLink({ to, strong, children }: { to: string; strong?: boolean; children: ReactNode }) {
  return (
    <Link to={to} className={classes.link} data-strong={strong}>
      {children}
    </Link>
  );
}

/** Anyone who can post an event chooses its URL, so anything but a web address stays text. */
export function OutsideLink({ href, children }: { href: string | null | undefined; children: ReactNode }) {
  if (!href || !/^https?:\/\//i.test(href)) return children;
  return (
    <a href={href} target="_blank" rel="noreferrer" className={classes.link}>
      {children}
      <ArrowUpRight size={13} />
    </a>
  );
}

export function LinkButton(props: ButtonProps & { to: string }) {
  return <Button component={Link} variant="default" {...props} />;
}
