import { Group } from '@mantine/core';
import type { PullRequestDto } from '#sdk';
import { useApiQuery } from '../api/queries.js';
import { Fact } from '../ui/facts.js';
import { pathTo, TextLink } from '../ui/links.js';
import { pullStyleOf, Status } from '../ui/status.js';
import { Dim } from '../ui/text.js';

export function PullTitle({ pull }: { pull: PullRequestDto }) {
  return (
    <>
      <TextLink to={pathTo.pullRequest(pull.id)} strong>
        {pull.title || pull.ref}
      </TextLink>
      <Dim>&ensp;{pull.ref}</Dim>
    </>
  );
}

/** Links to the item's latest followed pull request, if it has one. */
export function FollowedPullFact({ itemRef }: { itemRef: string }) {
  const query = useApiQuery(['pull request of', itemRef], (api) =>
    api.listPullRequests({ query: { ref: itemRef, limit: 1 } }),
  );
  const pull = query.data?.pullRequests[0];
  return (
    <Fact name="Pull request">
      {pull && (
        <Group gap={6} wrap="nowrap" align="flex-start">
          <Status status={pullStyleOf(pull)} iconOnly />
          <TextLink to={pathTo.pullRequest(pull.id)}>{pull.ref}</TextLink>
        </Group>
      )}
    </Fact>
  );
}
