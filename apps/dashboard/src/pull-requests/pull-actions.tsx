import type { PullRequestDto } from '#sdk';
import { ActionButton } from '../ui/action-button.js';
import { shortSha } from '../ui/format.js';

type Need = NonNullable<PullRequestDto['need']>;

/** What letting it go on does, for the holds in which that is more than another try. */
const RESUMING: Partial<Record<Need, string>> = {
  'rounds-spent': 'It gets as many repair rounds again.',
  'stranger-pushed': 'You accept its commits as they are, and the agent may work on them.',
  'weakened-tests': 'You accept the change to the tests or CI, and it may be merged.',
  'unchecked-work': 'You accept the work as it is, and it may be merged.',
  'no-checks': 'It may be merged without those checks.',
  'broke-base': 'Parallax merges into that branch again.',
};

interface PullActionProps {
  pull: PullRequestDto;
  size?: 'xs';
}

/** A decision names the head and the need that were on screen, so the server refuses it if either has changed. */
export function HoldActions({ pull, size }: PullActionProps) {
  const { id, ref, headSha, need, reason, canResume, canRevert } = pull;
  if (!need) return null;
  const decision = { path: { id }, body: { headSha, need } };
  return (
    <>
      {canRevert && (
        <ActionButton
          size={size}
          act={(api) => api.revertPullRequest(decision)}
          done={`Asked for a revert of ${ref}.`}
          confirmation={{
            title: `Revert ${ref}?`,
            body: 'Parallax opens a pull request that undoes its merge.',
            verb: 'Open a revert',
            about: decision,
          }}
        >
          Revert
        </ActionButton>
      )}
      {canResume && (
        <ActionButton
          size={size}
          act={(api) => api.resumePullRequest(decision)}
          done={`Let ${ref} go on.`}
          confirmation={{
            title: `Let ${ref} go on at ${shortSha(headSha)}?`,
            body: `${reason} ${RESUMING[need] ?? 'Parallax tries again.'}`,
            verb: 'Let it go on',
            about: decision,
          }}
        >
          Let it go on
        </ActionButton>
      )}
    </>
  );
}

export function StopFollowingButton({ pull: { id, ref, state } }: PullActionProps) {
  if (state !== 'open') return null;
  return (
    <ActionButton
      act={(api) => api.stopFollowingPullRequest({ path: { id }, body: {} })}
      done={`${ref} is no longer followed.`}
      confirmation={{
        title: `Stop following ${ref}?`,
        body: 'It stays open, and Parallax neither repairs nor merges it. Hand it over to have it followed again.',
        verb: 'Stop following',
        danger: true,
      }}
    >
      Stop following
    </ActionButton>
  );
}
