import { UNTRUSTED, type Admission, type WorkRequest } from '#agent-lock';
import type { StoredItem } from '#projects';
import { admitsStrangers, describeStranger, satisfier, visibleText, type Occasion, type Route } from '#rules';
import type { RouteWork } from './route-work.js';

export const isQuarantined = ({ status, holdCode }: WorkRequest) => status === 'held' && holdCode === UNTRUSTED;

type Vetted = Extract<Admission, { hold: unknown } | { defer: unknown }> | { shown: Occasion; byStranger: boolean };

/** Whether the request may run, and if so the occasion as the agent may see it. */
export function vet(
  route: Route,
  { work, waived }: WorkRequest<RouteWork>,
  occasion: Occasion,
  { authorship }: StoredItem,
): Vetted {
  if (work.posted || !admitsStrangers(occasion)) return { shown: occasion, byStranger: false };
  if (!authorship) return { defer: "reading the item's history, to learn who triggered it" };

  const act = satisfier(route, occasion, authorship);
  const byStranger = !act.trusted && !waived.includes(UNTRUSTED);
  if (byStranger && route.guard.trust !== 'anyone')
    return { hold: { code: UNTRUSTED, reason: describeStranger(act.by) } };

  const { item, occurrences } = occasion;
  const { title, body } = { ...item, ...(work.vouchedText ?? (act.trusted ? act.saw : undefined)) };
  const text = authorship.author.trusted ? {} : { title: visibleText(title), body: visibleText(body) };
  const remarks = occurrences?.map((entry) => (entry.trusted ? entry : { ...entry, body: visibleText(entry.body) }));
  return { shown: { ...occasion, item: { ...item, ...text }, occurrences: remarks }, byStranger };
}
