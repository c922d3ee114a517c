import { z } from 'zod';
import { ApiError, validationFailed } from '../api-error.js';
import { allows } from '../grants.js';
import { GithubPull } from '../pull.js';
import { pullView } from '../views.js';
import type { Call, Reply, Routes } from './call.js';
import { ItemListing, ItemOrder, listed, offsetPage } from './paging.js';

/** There is no `since` and no label filter: both are ignored. */
const Listing = ItemListing.extend({ head: z.string().optional() });
const Opening = z.object({ title: z.string(), head: z.string(), base: z.string(), body: z.string().optional() });

export const pullRoutes: Routes = {
  'get /pulls': listPulls,
  'post /pulls': createPull,
  'get /pulls/:number': ({ pull }) => ({ body: pullView(pull, { full: true }) }),
  'get /pulls/:number/reviews': (call) => offsetPage(call, call.pull.reviews),
};

function listPulls(call: Call): Reply {
  const { repo } = call;
  const { head, ...listing } = call.query(Listing);
  const pulls = listed(repo.items, listing)
    .filter((item) => item instanceof GithubPull)
    .filter((pull) => head === undefined || `${repo.owner}:${pull.head}` === head);
  // Only the default sort defaults to newest first.
  const order = new ItemOrder(listing, listing.direction ?? (listing.sort === 'created' ? 'desc' : 'asc'));
  return offsetPage(call, order.sort(pulls), (pull) => pullView(pull));
}

function createPull(call: Call): Reply {
  const { repo, by } = call;
  call.require('write');
  const opening = call.body(Opening);
  if (!allows(call.grant, 'contents', 'read', repo.isPrivate))
    throw validationFailed({ resource: 'PullRequest', code: 'custom', message: 'not all refs are readable' });
  if (repo.items.some((item) => item instanceof GithubPull && item.state === 'open' && item.head === opening.head))
    throw new ApiError(422, `A pull request already exists for ${repo.owner}:${opening.head}.`);
  return { status: 201, body: pullView(repo.openPull({ ...opening, by }), { full: true }) };
}
