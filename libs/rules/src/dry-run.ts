import { blockingMarker } from './guard.js';
import { changesBetween, type Item, type Membership } from './item.js';
import type { MarkerRecord } from './markers.js';
import { Matcher, triggersOf, type MatchInput, type Verdict } from './matching/matcher.js';
import { renderPrompt, type PromptContext } from './prompt.js';
import type { Route } from './route/route-schema.js';

export interface DryRun {
  matched: boolean;
  verdicts: Verdict[];
  prompt?: string;
}

/** Gives the verdict of every clause, and of the guard on the item's markers. */
export function explainMatch(
  route: Route,
  matchInput: MatchInput,
  record: MarkerRecord | null,
): Omit<DryRun, 'prompt'> {
  const marker = blockingMarker(route, matchInput.item, record);
  const verdicts = [
    ...new Matcher(route).verdicts(matchInput),
    { clause: 'guard', expected: 'no marker in the way', actual: marker ?? 'none', passed: !marker },
  ];
  return { matched: verdicts.every(({ passed }) => passed), verdicts };
}

/** Whether the route would fire on an item that we hold no claim or marker record for. */
export function dryRun(route: Route, item: Item, previous: Membership | null, agent: PromptContext['agent']): DryRun {
  const raised = triggersOf(item);
  const type = raised.find((candidate) => candidate === route.trigger.type) ?? raised[0];
  const changes = previous && changesBetween(previous, item);
  const { matched, verdicts } = explainMatch(route, { type, item, changes }, null);
  return { matched, verdicts, prompt: matched ? renderPrompt(route, { item, changes, agent }) : undefined };
}
