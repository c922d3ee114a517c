import { atLeast } from '../accounts.js';
import { ApiError, notFound } from '../api-error.js';
import { allows } from '../grants.js';
import { openRevert } from '../merging.js';
import type { Call } from '../routes/call.js';
import type { Nodes } from './nodes.js';

type Input<Fields> = { input: Fields };
type OnPull<Fields = object> = Input<{ pullRequestId: string } & Fields>;

export function mutations(call: Call, nodes: Nodes): object {
  const { by, grant } = call;

  /** Each of these mutations needs Contents as well as Pull requests. */
  function writable(id: string) {
    const { repo, pull, thread } = nodes.find(id);
    if (!pull) throw notFound();
    const isGranted = (['contents', 'pull_requests'] as const).every((name) =>
      allows(grant, name, 'write', repo.isPrivate),
    );
    if (!isGranted || !atLeast(repo.roleOf(by), 'write')) throw call.notAccessible();
    return { repo, pull, thread };
  }

  return {
    resolveReviewThread({ input }: Input<{ threadId: string }>) {
      const { thread } = writable(input.threadId);
      if (!thread) throw notFound();
      thread.resolve(by);
      return {};
    },
    markPullRequestReadyForReview({ input }: OnPull) {
      writable(input.pullRequestId).pull.markReady(by);
      return {};
    },
    enqueuePullRequest({ input }: OnPull<{ expectedHeadOid?: string }>) {
      const { repo, pull } = writable(input.pullRequestId);
      if ((input.expectedHeadOid ?? pull.headSha) !== pull.headSha)
        throw new ApiError(422, 'The expected head oid does not match the head of the pull request');
      repo.mergeQueue.add(pull, by);
      return {};
    },
    dequeuePullRequest({ input }: Input<{ id: string }>) {
      const { repo, pull } = writable(input.id);
      if (!repo.mergeQueue.has(pull)) throw new ApiError(422, 'The pull request is not in the queue');
      repo.mergeQueue.remove(pull, 'manual', by);
      return {};
    },
    revertPullRequest({ input }: OnPull<{ title?: string; body?: string }>) {
      return { revertPullRequest: nodes.pull(openRevert(writable(input.pullRequestId).pull, input, by)) };
    },
  };
}
