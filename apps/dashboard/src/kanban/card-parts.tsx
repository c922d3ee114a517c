import { Bot, Server } from 'lucide-react';
import type { CardDto, LaneIntegrationDto } from '#sdk';
import { pathTo, TextLink } from '../ui/links.js';
import { MERGE_STATUS, Status } from '../ui/status.js';
import classes from './card-parts.module.css';

export function Labels({ labels }: Pick<CardDto, 'labels'>) {
  return (
    <ul className={classes.labels} aria-label="Labels">
      {labels.map((label) => (
        <li key={label}>{label}</li>
      ))}
    </ul>
  );
}

export function AssigneeName({ assignee }: Pick<CardDto, 'assignee'>) {
  if (!assignee) return <span className={classes.assignee}>Nobody</span>;
  const Icon = assignee.agent ? Bot : Server;
  return (
    <span className={classes.assignee}>
      <Icon size={14} />
      <span>{assignee.agent ?? `Any on ${assignee.runner}`}</span>
    </span>
  );
}

/** Says what became of a card's lane, and leads to the integration's run. */
export function IntegrationLink({ integration: { status, runId } }: { integration: LaneIntegrationDto }) {
  return (
    <span className={classes.integration}>
      <TextLink to={pathTo.run(runId)}>
        <Status status={MERGE_STATUS[status]} />
      </TextLink>
    </span>
  );
}
