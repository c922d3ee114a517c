import { Anchor, Group } from '@mantine/core';
import { Check, ChevronRight, CircleCheck, CircleMinus, Hand, X } from 'lucide-react';
import { Link } from 'react-router';
import type { FindingDto, ItemExplanationDto, RouteExplanationDto } from '#sdk';
import { counted } from '#wording';
import { RunRouteButton } from '../routes/run-route-button.js';
import { Dim } from '../ui/dim.js';
import { OutsideLink } from '../ui/links.js';
import { Notice } from '../ui/notice.js';
import { Panel } from '../ui/page.js';
import { pathTo } from '../ui/paths.js';
import { Status } from '../ui/status.js';
import { colourOf, type Look } from '../ui/statuses.js';
import classes from './explanation.module.css';

export function Finding({ reason, advice }: FindingDto) {
  return (
    <Notice tone="attention" title={reason}>
      {advice}
    </Notice>
  );
}

export function ItemExplanation({ item }: { item: ItemExplanationDto }) {
  const { ref, title, url, projectId, state, labels, notes, routes, routeCount } = item;
  return (
    <>
      {notes.map((note) => (
        <Finding key={note.reason} {...note} />
      ))}
      <Panel>
        <div className={classes.item}>
          <strong>
            <OutsideLink href={url}>{title}</OutsideLink>
          </strong>
          <Dim>{[ref, projectId, state, labels.join(', ') || 'no labels'].join(' · ')}</Dim>
        </div>
        {routes.map((route, index) => (
          <RouteVerdicts key={route.routeId} route={route} itemRef={ref} open={route.matched || index === 0} />
        ))}
        {routeCount > routes.length && (
          <div className={classes.item}>
            <Dim>And {counted(routeCount - routes.length, 'more route')}.</Dim>
          </div>
        )}
      </Panel>
    </>
  );
}

function lookOf({ matched, obstacles }: RouteExplanationDto): Look {
  if (!matched) return { label: 'No match', tone: 'quiet', icon: CircleMinus };
  return obstacles.length
    ? { label: 'Matches, but', tone: 'attention', icon: Hand }
    : { label: 'Matches', tone: 'good', icon: CircleCheck };
}

function RouteVerdicts({ route, itemRef, open }: { route: RouteExplanationDto; itemRef: string; open: boolean }) {
  const { routeId, routeName, verdicts, obstacles } = route;
  const failed = verdicts.filter(({ passed }) => !passed).map(({ clause }) => clause);
  return (
    <details className={classes.route} open={open}>
      <summary>
        <ChevronRight size={14} />
        <span className={classes.name}>
          {routeName}
          <Dim>&ensp;{failed.join(', ')}</Dim>
        </span>
        <Status look={lookOf(route)} />
      </summary>
      <div className={classes.reasons}>
        {obstacles.map((obstacle) => (
          <Finding key={obstacle.reason} {...obstacle} />
        ))}
        <ul>
          {verdicts.map(({ clause, expected, actual, passed }) => (
            <li key={clause}>
              {passed ? (
                <Check size={14} color={colourOf('good')} role="img" aria-label="Holds" />
              ) : (
                <X size={14} color={colourOf('bad')} role="img" aria-label="Fails" />
              )}
              <code>{clause}</code>
              <span>
                <Dim>wants</Dim> {expected}
                <Dim>, has</Dim> {actual}
              </span>
            </li>
          ))}
        </ul>
        <Group gap={12}>
          <RunRouteButton
            routeId={routeId}
            itemRef={itemRef}
            size="xs"
            verb={obstacles.some(({ code }) => code === 'duplicate') ? 'Run again' : 'Run now'}
          />
          <Anchor component={Link} to={pathTo.route(routeId)} w="fit-content">
            Open the route
          </Anchor>
        </Group>
      </div>
    </details>
  );
}
