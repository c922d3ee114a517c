import { z } from 'zod';
import type { Account } from '../accounts.js';
import { timestamp } from '../views.js';
import type { Call, Reply } from './call.js';

const Query = z.object({ query: z.string(), variables: z.unknown().optional() });
const Variables = z.looseObject({ owner: z.string(), repo: z.string(), number: z.int() });

/** Answers one question, who edited an item's body and how, without executing the query. Errors come with a 200. */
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
  if (!repo || !call.sees(repo)) {
    return unresolved(null, ['repository'], `a Repository with the name '${fullName}'`);
  }
  const item = repo.items[data.number - 1];
  if (!item || item.deleted) {
    const subject = `an issue or pull request with the number of ${data.number}`;
    return unresolved({ issueOrPullRequest: null }, ['repository', 'issueOrPullRequest'], subject);
  }

  const edits = item.bodyVersions.map(({ by, at, text }) => ({
    editedAt: timestamp(at),
    editor: actorView(call.world.accounts.named(by), query),
    diff: text,
  }));
  const issueOrPullRequest = {
    editor: edits[0]?.editor ?? null,
    userContentEdits: requestedEdits(edits, query),
  };
  return { body: { data: { repository: { issueOrPullRequest } } } };
}

/** The list is newest first. */
function requestedEdits(edits: object[], query: string): object | undefined {
  const size = /userContentEdits\s*\(\s*first\s*:\s*(\d+)/.exec(query)?.[1];
  if (!size) return undefined;
  return {
    nodes: edits.slice(0, Number(size)),
    totalCount: query.includes('totalCount') ? edits.length : undefined,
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
