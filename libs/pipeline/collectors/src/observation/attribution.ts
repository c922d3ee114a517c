import type { RecentRun } from '#domain/runs';
import { normalizeName, type ChainLink } from '#rules';
import type { Vetting } from '#sources/port';

export const UNKNOWN_ACTOR = 'unknown';

/** Who changed an item, whether they are trusted, and which run the change came from. */
export interface ChangeAuthor {
  actor: string | null;
  trusted: boolean;
  /** The run on this item that made the change, either through its agent's declared login or through one of our writes. */
  own?: (ChainLink & { routeId: string | null; orRoutes?: string[] }) | undefined;
  /** The run that made the change, or may have. Its chain is extended, so that a loop ends even when the author is unknown. */
  cause?: ChainLink | undefined;
}

export interface AttributionContext {
  vetting: Vetting | undefined;
  /** The runs on the item whose changes may not have been read yet, newest first. */
  recent: readonly RecentRun[];
  /** The declared login of one of the organization's agents, if this is one on this provider and host. */
  agentLogin(actor: string): Promise<string | undefined>;
  runOf(login: string, at: Date): Promise<ChainLink | undefined>;
}

const linkOf = ({ id, depth, trusted }: ChainLink): ChainLink => ({ id, depth, trusted });

export function asOwn(run: NonNullable<ChangeAuthor['own']>, actor: string | null): ChangeAuthor {
  return { actor, trusted: run.trusted, own: run, cause: linkOf(run) };
}

const lookUps = new WeakMap<Vetting, Map<string, Promise<boolean>>>();

/** Reads that run side by side share one look-up of a role, since the tracker's cache has it only once it is answered. */
export function isTrusted(vetting: Vetting, login: string): Promise<boolean> {
  const underWay = lookUps.get(vetting) ?? new Map<string, Promise<boolean>>();
  const name = normalizeName(login);
  const lookUp = underWay.get(name) ?? vetting.isTrusted(login).finally(() => underWay.delete(name));
  lookUps.set(vetting, underWay.set(name, lookUp));
  return lookUp;
}

export async function identifyAuthor(
  actor: string | null,
  at: Date,
  context: AttributionContext,
): Promise<ChangeAuthor> {
  const { vetting, recent } = context;
  const login = actor && (await context.agentLogin(actor));
  const [own, ...earlier] = recent.filter(
    ({ agentLogin }) => login && agentLogin && normalizeName(agentLogin) === normalizeName(login),
  );
  if (own) return asOwn({ ...own, orRoutes: earlier.flatMap(({ routeId }) => routeId ?? []) }, actor);

  if (login) {
    // The agent may be working on another item, as when it opens a pull request for an issue.
    const cause = await context.runOf(login, at);
    return { actor, trusted: cause?.trusted ?? true, cause };
  }
  const suspect = actor ? recent.find(({ agentLogin }) => !agentLogin) : recent[0];
  return {
    actor,
    trusted: !vetting || (!!actor && (await isTrusted(vetting, actor))),
    cause: suspect && linkOf(suspect),
  };
}

/** Several may have pushed between two reads: it is the agent's push only if all of them were. */
export async function identifyPusher(pushers: string[], at: Date, context: AttributionContext): Promise<ChangeAuthor> {
  const atWork = context.recent.find(({ agentLogin }) => agentLogin);
  // A push without a known author counts as the agent's if an agent was working on the item.
  if (!pushers.length) return atWork ? asOwn(atWork, atWork.agentLogin) : identifyAuthor(null, at, context);
  const authors: ChangeAuthor[] = [];
  for (const pusher of pushers) authors.push(await identifyAuthor(pusher, at, context));
  return authors.find(({ own }) => !own) ?? authors[0]!;
}
