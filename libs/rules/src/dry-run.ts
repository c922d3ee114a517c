import { blockingMarker } from './guard.js';
import { changesBetween, type Item, type Membership } from './item.js';
import { Matcher, triggersOf, type Verdict } from './matching/matcher.js';
import { renderPrompt, type PromptContext } from './prompt.js';
import type { Route } from './route/route-schema.js';

export interface DryRun {
  matched: boolean;
  verdicts: Verdict[];
  prompt?: string;
}

/** Whether the route would fire on an item that we hold no claim or marker record for. */
export function dryRun(route: Route, item: Item, previous: Membership | null, agent: PromptContext['agent']): DryRun {
  const raised = triggersOf(item);
  const type = raised.find((candidate) => candidate === route.trigger.type) ?? raised[0];
  const changes = previous && changesBetween(previous, item);
  const marker = blockingMarker(route, item, null);
  const verdicts = [
    ...new Matcher(route).verdicts({ type, item, changes }),
    { clause: 'guard', expected: 'no marker in the way', actual: marker ?? 'none', passed: !marker },
  ];
  const matched = verdicts.every(({ passed }) => passed);
  return {
    matched,
    verdicts,
    prompt: matched ? renderPrompt(route, { item, changes, agent }) : undefined,
  };
}
