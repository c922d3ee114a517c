import type { RecentRun } from '#domain/runs';
import { normalizeName, type ChainLink } from '#rules';
import type { Vetting } from '#sources/port';

export const UNKNOWN_ACTOR = 'unknown';

/** Who did something to an item, and what that makes of it. */
export interface Doer {
  actor: string | null;
  trusted: boolean;
  /** The run on this item whose agent did it under its declared login, or that we did it for. */
  own?: (ChainLink & { routeId: string | null; orRoutes?: string[] }) | undefined;
  /** The run that did it, or may have. It extends that run's chain, so that a loop ends even when nobody can be named. */
  cause?: ChainLink | undefined;
}

export interface Witnesses {
  vetting: Vetting | undefined;
  /** The runs on the item whose changes may not have been read yet, newest first. */
  recent: readonly RecentRun[];
  /** The declared login of one of the organization's agents, if this is one on this provider and host. */
  agentLogin(actor: string): Promise<string | undefined>;
  runOf(login: string, at: Date): Promise<ChainLink | undefined>;
}

const linkOf = ({ id, depth, trusted }: ChainLink): ChainLink => ({ id, depth, trusted });

export function asOwn(run: NonNullable<Doer['own']>, actor: string | null): Doer {
  return { actor, trusted: run.trusted, own: run, cause: linkOf(run) };
}

export async function identify(actor: string | null, at: Date, witnesses: Witnesses): Promise<Doer> {
  const { vetting, recent } = witnesses;
  const login = actor && (await witnesses.agentLogin(actor));
  const [own, ...earlier] = recent.filter(
    ({ agentLogin }) => login && agentLogin && normalizeName(agentLogin) === normalizeName(login),
  );
  if (own) return asOwn({ ...own, orRoutes: earlier.flatMap(({ routeId }) => routeId ?? []) }, actor);

  if (login) {
    // An agent at work on another item, as when it opens a pull request for an issue.
    const cause = await witnesses.runOf(login, at);
    return { actor, trusted: cause?.trusted ?? true, cause };
  }
  const suspect = actor ? recent.find(({ agentLogin }) => !agentLogin) : recent[0];
  return {
    actor,
    trusted: !vetting || (!!actor && (await vetting.isTrusted(actor))),
    cause: suspect && linkOf(suspect),
  };
}

/** Several may have pushed between two reads: it is the agent's push only if all of them were. */
export async function identifyPusher(pushers: string[], at: Date, witnesses: Witnesses): Promise<Doer> {
  const atWork = witnesses.recent.find(({ agentLogin }) => agentLogin);
  // A push that nobody can be named for, while an agent was at work there, is taken to be the agent's.
  if (!pushers.length) return atWork ? asOwn(atWork, atWork.agentLogin) : identify(null, at, witnesses);
  const doers: Doer[] = [];
  for (const pusher of pushers) doers.push(await identify(pusher, at, witnesses));
  return doers.find(({ own }) => !own) ?? doers[0]!;
}
