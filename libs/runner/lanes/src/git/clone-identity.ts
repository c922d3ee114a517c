import { CODE_PROVIDERS } from '#descriptions';
import {
  closeness,
  hasCertainName,
  isCloneOf,
  isOfAnotherSite,
  lastPartsOf,
  plainRemote,
  type Clone,
  type LaneOrder,
} from '#rules';
import type { RepositoryConfig } from '../repository-config.js';

export function cloneOf(config: RepositoryConfig, remoteUrl = ''): Clone {
  const remote = plainRemote(remoteUrl);
  const provider = CODE_PROVIDERS.find((candidate) => config[candidate]);
  return { source: provider ? config[provider] : remote && lastPartsOf(remote), remote, provider };
}

export const namesIn = ({ source, formerSources = [] }: LaneOrder) => (source ? [source, ...formerSources] : []);

export const closenessTo = ({ site, source = '' }: LaneOrder, clone: Clone) =>
  site ? closeness(clone, site, source) : 0;

/** Whether the clone is of the order's repository. An order that names none is content with any. */
export function compareWith(order: LaneOrder, clone: Clone): 'fits' | 'differs' | 'unknown' {
  const { source, site, otherSites } = order;
  if (!source) return hasCertainName(clone) ? 'fits' : 'unknown';
  if (namesIn(order).some((name) => isCloneOf(clone, name)))
    return site && isOfAnotherSite(clone, site, source, otherSites) ? 'differs' : 'fits';
  return hasCertainName(clone) || closenessTo(order, clone) ? 'differs' : 'unknown';
}
