import { z } from 'zod';
import type { Account } from '../accounts.js';
import { timestamp } from '../timestamp.js';
import type { Call, Reply } from './call.js';

const Query = z.object({ query: z.string(), variables: z.unknown().optional() });
const Variables = z.object({ owner: z.string(), repo: z.string(), number: z.int() });

/** Answers one question, who last edited an item's body, from the variables alone. Errors come with a 200. */
export function answerGraphql(call: Call): Reply {
  const { query, variables } = call.body(Query);
  const { data } = Variables.safeParse(variables);
  if (!data || !query.includes('issueOrPullRequest')) {
    return {
      body: { errors: [{ message: 'Only issueOrPullRequest, with $owner, $repo and $number, is simulated.' }] },
    };
  }

  const fullName = `${data.owner}/${data.repo}`;
  const repo = call.world.findRepo(fullName);
  if (!repo || repo.roleOf(call.by) === 'none') {
    return unresolved(null, ['repository'], `a Repository with the name '${fullName}'`);
  }
  const item = repo.items[data.number - 1];
  if (!item || item.deleted) {
    const subject = `an issue or pull request with the number of ${data.number}`;
    return unresolved({ issueOrPullRequest: null }, ['repository', 'issueOrPullRequest'], subject);
  }

  const { lastEdit } = item;
  const editor = lastEdit && actorView(call.world.accounts.named(lastEdit.by), query);
  return {
    body: { data: { repository: { issueOrPullRequest: { editor, lastEditedAt: timestamp(lastEdit?.at ?? null) } } } },
  };
}

/** GraphQL names a bot without its `[bot]` suffix, so only `__typename` tells it from a user. */
function actorView({ login, type }: Account, query: string): object {
  return { login: login.replace(/\[bot]$/, ''), __typename: query.includes('__typename') ? type : undefined };
}

function unresolved(repository: object | null, path: string[], subject: string): Reply {
  return {
    body: { data: { repository }, errors: [{ type: 'NOT_FOUND', path, message: `Could not resolve to ${subject}.` }] },
  };
}
