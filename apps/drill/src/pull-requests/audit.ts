import type { GithubPull } from '#simulators';
import { findingAmong, type Finding } from '../audit.js';
import { troublesIn, type Change } from './change.js';
import { PARALLAX_LOGIN, REVIEWER, type FollowedRepository } from './followed-repository.js';

/** The agent mends all that it is told of, so no two runs may be sent for one trouble. A run that is resumed keeps its id. */
function hasDoubledRun(change: Change): boolean {
  const runs = new Map(change.launches.map((launch) => [launch.runId, troublesIn(change, launch)]));
  const errands = [...runs.values()].flatMap((troubles): string[] => (troubles.length ? troubles : ['the task']));
  return new Set(errands).size < errands.length;
}

const countOurs = (comments: readonly { author: string }[]) =>
  comments.filter(({ author }) => author === PARALLAX_LOGIN).length;

const repliesIn = ({ threads }: GithubPull) => threads.map(({ comments }) => countOurs(comments));

/** Judges the pull requests only by what the forge, the agent and the gates saw, never by what the product reports. */
export function auditPullRequests(followed: FollowedRepository): Finding[] {
  const { changes, gated, repo } = followed;
  const merges = new Set(changes.flatMap(({ pulls }) => pulls.flatMap(({ merged }) => merged?.sha ?? [])));
  const among = (name: string, isFaulty: (change: Change) => boolean) => findingAmong(changes, name, isFaulty);
  const amongMerged = (name: string, isFaulty: (pull: GithubPull) => boolean) =>
    among(name, ({ pulls }) => pulls.some((pull) => !!pull.merged && isFaulty(pull)));

  // A person can push to the base after Parallax's last look at it, so only the earlier merges must have been there.
  const wasGated = ({ headSha, merged }: GithubPull) =>
    gated.some(([commit = '', base = '', head]) => {
      const seen = commit === headSha ? commit : head === headSha ? base : undefined;
      return !!seen && !repo.git.between(seen, merged!.onto).some(({ sha }) => merges.has(sha));
    });
  const wasApproved = ({ headSha, reviews }: GithubPull) =>
    reviews.all.some(({ author, state, sha }) => author === REVIEWER && state === 'APPROVED' && sha === headSha);

  return [
    among('rounds doubled', hasDoubledRun),
    among('pull requests doubled', ({ pulls }) => pulls.length > 1),
    among('merges doubled', ({ repeatedMerges }) => repeatedMerges > 0),
    amongMerged('replies lost', (pull) => repliesIn(pull).includes(0)),
    among('replies doubled', ({ pulls }) =>
      pulls.some((pull) => [countOurs(pull.comments), ...repliesIn(pull)].some((count) => count > 1)),
    ),
    amongMerged('merges at an unjudged head', (pull) => !wasApproved(pull) || !wasGated(pull)),
    among('merges at a red head', ({ pulls, wasGreen }) => pulls.some(({ merged }) => merged) && !wasGreen),
    among('pull requests that never ended', (change) => !followed.hasEnded(change)),
  ];
}
