import { z } from 'zod';
import { ApiError, validationFailed } from '../api-error.js';
import { allows } from '../grants.js';
import { GithubPull } from '../pull.js';
import { commitView, fileView, pullView } from '../views.js';
import type { Call, Reply, Routes } from './call.js';
import { ItemListing, ItemOrder, listed, offsetPage } from './paging.js';

const MOST_COMMITS = 250;
const MOST_FILES = 3000;

/** There is no `since` and no label filter: both are ignored. */
const Listing = ItemListing.extend({ head: z.string().optional(), base: z.string().optional() });
const Text = z.object({ title: z.string(), base: z.string(), body: z.string().optional() });
const Opening = Text.extend({ head: z.string(), draft: z.boolean().optional() });

export const pullRoutes: Routes = {
  'get /pulls': listPulls,
  'post /pulls': createPull,
  'get /pulls/:number': getPull,
  'patch /pulls/:number': updatePull,
  'get /pulls/:number/commits': (call) =>
    offsetPage(call, call.pull.commits.slice(0, MOST_COMMITS), (commit) => commitView(call.world, commit)),
  'get /pulls/:number/files': (call) => offsetPage(call, call.pull.files.slice(0, MOST_FILES), fileView),
};

const invalid = (field: string) => validationFailed({ resource: 'PullRequest', field, code: 'invalid' });

function getPull({ pull }: Call): Reply {
  const body = pullView(pull, { full: true });
  pull.mergeability.ask();
  return { body };
}

function updatePull(call: Call): Reply {
  const { repo, pull, by } = call;
  const { base, ...text } = call.body(Text.partial());
  if (pull.author !== by) call.require('write');
  if (base !== undefined && (pull.state !== 'open' || !repo.git.tip(base))) throw invalid('base');
  pull.edit(text, by);
  if (base !== undefined) pull.retarget(base, by);
  return { body: pullView(pull, { full: true }) };
}

function listPulls(call: Call): Reply {
  const { repo } = call;
  const { head, base, ...listing } = call.query(Listing);
  const pulls = listed(repo.items, listing)
    .filter((item) => item instanceof GithubPull)
    .filter((pull) => head === undefined || `${pull.isFork ? pull.author : repo.owner}:${pull.head}` === head)
    .filter((pull) => base === undefined || pull.base === base);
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
  // Without real git, a branch that was pushed somewhere else is taken on trust.
  for (const field of ['head', 'base'] as const)
    if (repo.git.isReal && !repo.git.tip(opening[field])) throw invalid(field);
  if (repo.openPulls.some(({ branch }) => branch === opening.head))
    throw new ApiError(422, `A pull request already exists for ${repo.owner}:${opening.head}.`);
  return { status: 201, body: pullView(repo.openPull({ ...opening, by }), { full: true }) };
}
