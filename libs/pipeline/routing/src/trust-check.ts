import type { StoredItem } from '#domain/projects';
import { UNTRUSTED, type Admission, type WorkRequest } from '#pipeline/agent-lock';
import {
  admitsStrangers,
  describeStranger,
  triggeringAction,
  visibleLine,
  visibleText,
  type ItemText,
  type MatchInput,
  type Route,
} from '#rules';
import type { RouteWork } from './route-work.js';

export const isHeldAsUntrusted = ({ status, holdCode }: WorkRequest) => status === 'held' && holdCode === UNTRUSTED;

export interface Cleared {
  /** The match input as the agent may see it. */
  shown: MatchInput;
  byStranger: boolean;
  /** On a stranger's item, the text that was cleared, for the runs that this one starts. */
  vouchedText?: ItemText;
}

/** Whether the request may run. `textOfRun` gives the text that an earlier run on the item was cleared with. */
export async function checkTrust(
  route: Route,
  { work, waived }: WorkRequest<RouteWork>,
  matchInput: MatchInput,
  { authorship }: StoredItem,
  textOfRun: (runId: string) => Promise<ItemText | undefined>,
): Promise<Cleared | Extract<Admission, { hold: unknown } | { defer: unknown }>> {
  if (work.posted) return { shown: matchInput, byStranger: false };
  // Every tracker needs the authorship, since our own writes could not otherwise be told from a person's in the history.
  if (!authorship) return { defer: 'history-unread' };
  if (!admitsStrangers(matchInput)) return { shown: matchInput, byStranger: false };

  const act = triggeringAction(route, matchInput, authorship);
  const byStranger = !act.trusted && !waived.includes(UNTRUSTED);
  if (byStranger && route.guard.trust !== 'anyone')
    return { hold: { code: UNTRUSTED, reason: describeStranger(act.by, matchInput) } };

  const { item } = matchInput;
  const occurrences = matchInput.occurrences?.map((entry) =>
    entry.trusted ? entry : { ...entry, body: visibleText(entry.body) },
  );
  if (authorship.author.trusted) return { shown: { ...matchInput, occurrences }, byStranger };

  // A run that hands over has not read the text for itself, so it vouches only for what it was given.
  const handedOverBy = act.run?.id ?? work.link;
  const seen = act.trusted ? (handedOverBy && (await textOfRun(handedOverBy))) || act.saw : undefined;
  const { title, body } = { ...item, ...(work.vouchedText ?? seen) };
  const shown = { ...matchInput, occurrences, item: { ...item, title: visibleLine(title), body: visibleText(body) } };
  return { shown, byStranger, vouchedText: { title, body } };
}
