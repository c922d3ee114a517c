import { z } from 'zod';
import { nonBlank } from '../problems.js';

export const MERGE_POLICIES = ['never', 'approved', 'green'] as const;

export const DEFAULT_FOLLOW = {
  merge: 'never',
  maxRounds: 6,
  settleSeconds: 30,
  rerunSeconds: 120,
  waitForSeconds: 1800,
} as const;

/** The key of the one comment that says what a followed pull request waits for. */
export const STATUS_COMMENT_KEY = 'status';

/** The start of the key of each reply that following posts in a review thread. */
export const THREAD_REPLY_KEY = 'reply-';

export const followSchema = z.strictObject({
  merge: z
    .enum(MERGE_POLICIES)
    .optional()
    .describe('When Parallax merges: `never` (the default), once it is `approved` and green, or once it is `green`.'),
  maxRounds: z
    .int()
    .min(0)
    .max(50)
    .optional()
    .describe('How many repair rounds one pull request gets before a person is asked. 6 by default.'),
  settleSeconds: z
    .number()
    .min(0)
    .max(86_400)
    .optional()
    .describe('How long commits, checks and feedback must be quiet before a round or a merge. 30 by default.'),
  rerunSeconds: z
    .number()
    .min(0)
    .max(86_400)
    .optional()
    .describe('How long CI or a person gets to run a failed check again, where Parallax cannot. 120 by default.'),
  waitFor: z
    .array(nonBlank(100))
    .max(20)
    .optional()
    .describe('Reviewers, such as bots, whose review of each new head is waited for. Their feedback starts rounds.'),
  waitForSeconds: z
    .number()
    .min(0)
    .max(604_800)
    .optional()
    .describe('How long those reviewers are waited for. 1800 by default.'),
  mergeMethod: z
    .enum(['merge', 'squash', 'rebase'])
    .optional()
    .describe('Used if the repository allows it. By default, the first of these that it allows.'),
  mergedState: nonBlank(200)
    .optional()
    .describe("The item's state after the merge. By default an issue is closed, and a ticket or a card is done."),
});
export type Follow = z.output<typeof followSchema>;

export function followSettingsOf(follow: Follow) {
  return {
    ...follow,
    merge: follow.merge ?? DEFAULT_FOLLOW.merge,
    maxRounds: follow.maxRounds ?? DEFAULT_FOLLOW.maxRounds,
    settleSeconds: follow.settleSeconds ?? DEFAULT_FOLLOW.settleSeconds,
    rerunSeconds: follow.rerunSeconds ?? DEFAULT_FOLLOW.rerunSeconds,
    waitFor: follow.waitFor ?? [],
    waitForSeconds: follow.waitForSeconds ?? DEFAULT_FOLLOW.waitForSeconds,
  };
}
export type FollowSettings = ReturnType<typeof followSettingsOf>;
