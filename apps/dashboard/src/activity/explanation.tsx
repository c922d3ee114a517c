import { Anchor, Button, CloseButton, Group, Stack, TextInput } from '@mantine/core';
import { Check, ChevronRight, CircleCheck, CircleMinus, Hand, X } from 'lucide-react';
import { useState } from 'react';
import { Link } from 'react-router';
import type { ItemExplanationDto, RouteExplanationDto } from '#sdk';
import { counted } from '#wording';
import { useApiQuery } from '../api/queries.js';
import { RunRouteButton } from '../routes/run-route-button.js';
import { useFilters } from '../ui/filters.js';
import { OutsideLink, pathTo } from '../ui/links.js';
import { Panel, Section } from '../ui/page.js';
import { Loaded } from '../ui/states.js';
import { colourOf, Status, type StatusStyle } from '../ui/status.js';
import { Dim } from '../ui/text.js';
import classes from './explanation.module.css';
import { Finding } from './finding.js';

export function Explain() {
  const { values, set } = useFilters(['explain']);
  const ref = values.explain ?? '';
  const [draft, setDraft] = useState<string | null>(null);
  const query = useApiQuery(['explain', ref], (api) => api.explain({ query: { ref } }), { enabled: !!ref });
  const ask = (text: string) => {
    if (text && text === ref) void query.refetch();
    else set({ explain: text });
    setDraft(null);
  };
  return (
    <Section title="Why didn't this fire?">
      <form
        onSubmit={(event) => {
          event.preventDefault();
          ask((draft ?? ref).trim());
        }}
      >
        <Group gap={8} wrap="nowrap" maw={640}>
          <TextInput
            flex={1}
            aria-label="Ref or URL to explain"
            placeholder="Such as #12, acme/shop#12, or the item's URL"
            value={draft ?? ref}
            onChange={({ target }) => setDraft(target.value)}
            rightSection={ref && <CloseButton size="sm" aria-label="Close the explanation" onClick={() => ask('')} />}
          />
          <Button type="submit" variant="default">
            Explain
          </Button>
        </Group>
      </form>
      {ref && (
        <Loaded query={query} rows={3}>
          {({ items, unseen }) => (
            <Stack gap={8} mt={4}>
              {unseen.map((finding) => (
                <Finding key={finding.reason} finding={finding} />
              ))}
              {items.map((item) => (
                <ItemExplanation key={`${item.projectId} ${item.ref}`} item={item} />
              ))}
            </Stack>
          )}
        </Loaded>
      )}
    </Section>
  );
}

function ItemExplanation({ item }: { item: ItemExplanationDto }) {
  const { ref, title, url, projectId, state, labels, notes, routes, routeCount } = item;
  return (
    <>
      {notes.map((note) => (
        <Finding key={note.reason} finding={note} />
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

function verdictStyleOf({ matched, obstacles }: RouteExplanationDto): StatusStyle {
  if (!matched) return { label: 'No match', tone: 'quiet', icon: CircleMinus };
  return obstacles.length
    ? { label: 'Matches, but', tone: 'attention', icon: Hand }
    : { label: 'Matches', tone: 'good', icon: CircleCheck };
}

function RouteVerdicts({ route, itemRef, open }: { route: RouteExplanationDto; itemRef: string; open: boolean }) {
  const { routeId, routeName, verdicts, obstacles } = route;
  const failed = verdicts.filter(({ passed }) => !passed).map(({ clause }) => clause);
  const verb = obstacles.some(({ code }) => code === 'duplicate') ? 'Run again' : 'Run now';
  const runButton = <RunRouteButton routeId={routeId} itemRef={itemRef} size="xs" verb={verb} />;
  return (
    <details className={classes.route} open={open}>
      <summary>
        <ChevronRight size={14} />
        <span className={classes.name}>
          {routeName}
          <Dim>&ensp;{failed.join(', ')}</Dim>
        </span>
        <Status status={verdictStyleOf(route)} />
      </summary>
      <div className={classes.reasons}>
        {obstacles.map((obstacle) => (
          <Finding key={obstacle.reason} finding={obstacle} runButton={runButton} />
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
          {!obstacles.some(({ remedy }) => remedy === 'run') && runButton}
          <Anchor component={Link} to={pathTo.route(routeId)} w="fit-content">
            Open the route
          </Anchor>
        </Group>
      </div>
    </details>
  );
}
