import { includesName, normalizeName, visibleText } from '#rules';
import { isUnchangedSince, type Comment, type Review, type ReviewThread } from '#sources/port';
import type { Observation } from './situation.js';

const isByAgent = ({ agentLogin }: Observation, { author }: Comment) =>
  !!agentLogin && includesName([agentLogin], author);

const isOurs = (seen: Observation, comment: Comment) => comment.ownKey !== null || isByAgent(seen, comment);

const isByTrustedPerson = (seen: Observation, comment: Comment) =>
  !isOurs(seen, comment) && !comment.isBot && includesName(seen.trusted, comment.author);

/** Whether it is feedback to act on: from a trusted account, or from a reviewer that the route names. */
export const counts = (seen: Observation, comment: Comment) =>
  !isOurs(seen, comment) && includesName([...seen.trusted, ...seen.settings.waitFor], comment.author);

export const allCommentsOf = ({ pull }: Pick<Observation, 'pull'>): Comment[] => [
  ...pull.comments,
  ...pull.reviews,
  ...pull.threads.flatMap(({ comments }) => comments),
];

/** The trusted people's comments that ask for a stranger's by linking to it. */
function linksTo(seen: Observation, { url }: Comment): Comment[] {
  const links = ({ body }: Comment) =>
    body
      .split(url)
      .slice(1)
      .some((rest) => !/^\w/.test(rest));
  return url ? allCommentsOf(seen).filter((other) => isByTrustedPerson(seen, other) && links(other)) : [];
}

/**
 * The comments that an agent may read. A stranger's is among them only if it has not been edited since a trusted person
 * asked for it, and then without what a person would not see. `repliesTo` gives the replies that ask for a comment.
 */
export function readable<Entry extends Comment>(
  seen: Observation,
  comments: Entry[],
  repliesTo: (comment: Entry) => Comment[] = () => [],
): Entry[] {
  return comments.flatMap((comment) => {
    if (isOurs(seen, comment) || counts(seen, comment)) return comment;
    const asks = [...repliesTo(comment), ...linksTo(seen, comment)];
    const isAskedFor = asks.some(({ createdAt }) => isUnchangedSince(comment, createdAt));
    return isAskedFor ? { ...comment, body: visibleText(comment.body) } : [];
  });
}

/** A trusted person who replies in a stranger's thread asks for what that stranger had written there until then. */
function readableThread(seen: Observation, thread: ReviewThread): ReviewThread {
  const { comments } = thread;
  const repliesTo = (comment: (typeof comments)[number]) =>
    comment.author === comments[0]?.author
      ? comments.slice(comments.indexOf(comment) + 1).filter((later) => isByTrustedPerson(seen, later))
      : [];
  return { ...thread, comments: readable(seen, comments, repliesTo) };
}

const isNew = (seen: Observation, comment: Comment, kind: 'thread' | 'review') =>
  counts(seen, comment) && !seen.memory.handled.includes(feedbackId(kind, comment));

/** A review and a comment may have the same number. */
export const feedbackId = (kind: 'thread' | 'review', { id }: Comment) => `${kind} ${id}`;

/** The unresolved threads that have a comment which no round has dealt with. */
export function openThreads(seen: Observation): ReviewThread[] {
  return seen.pull.threads
    .filter(({ isResolved, comments }) => !isResolved && comments.some((comment) => isNew(seen, comment, 'thread')))
    .map((thread) => readableThread(seen, thread));
}

/** Notes that the round's run has a question open. Returns the trusted people's comments since that was first noted. */
export function repliesToQuestion(seen: Observation, runId: string): Comment[] {
  const { pull, memory } = seen;
  if (memory.work?.kind !== 'round') return [];
  if (memory.work.asked?.runId !== runId) memory.work.asked = { runId, earlierIds: pull.comments.map(({ id }) => id) };
  const { earlierIds } = memory.work.asked;
  return pull.comments.filter(
    (comment) => !earlierIds.includes(comment.id) && isByTrustedPerson(seen, comment) && comment.body.trim(),
  );
}

/** Each reviewer's last verdict. A review that only comments leaves the verdict as it was. */
function verdictsOf(seen: Observation): Review[] {
  const given = seen.pull.reviews.filter((review) => review.verdict !== 'commented' && counts(seen, review));
  return [...new Map(given.map((review) => [normalizeName(review.author), review])).values()];
}

export const changeRequests = (seen: Observation) =>
  verdictsOf(seen).filter(({ verdict }) => verdict === 'changes-requested');

export const newChangeRequests = (seen: Observation) =>
  changeRequests(seen).filter((review) => isNew(seen, review, 'review'));

const isOfThisWork = ({ pull, memory }: Observation, { commitSha }: Review) =>
  commitSha === pull.headSha || memory.head.sameWork.includes(commitSha ?? '');

/** An approval is of the commits that its author saw, so a later repair needs another. */
export const isApproved = (seen: Observation) =>
  verdictsOf(seen).some(
    (review) => review.verdict === 'approved' && isByTrustedPerson(seen, review) && isOfThisWork(seen, review),
  );

/** The reviewers in `waitFor` who have yet to review this head. */
export function awaitedReviewers(seen: Observation): string[] {
  const done = seen.pull.reviews.filter((review) => isOfThisWork(seen, review)).map(({ author }) => author);
  return seen.settings.waitFor.filter((login) => !includesName(done, login));
}

/** Whether a thread only says again what a round has already dealt with in that file. */
export function isRepeat(seen: Observation, { path, comments }: ReviewThread): boolean {
  const earlier = seen.pull.threads
    .filter((thread) => thread.path === path)
    .flatMap((thread) => thread.comments)
    .filter((comment) => seen.memory.handled.includes(feedbackId('thread', comment)) && counts(seen, comment));
  // A person who writes the same words twice, such as "typo", means another place.
  const saysAgain = (comment: Comment) => comment.isBot && earlier.some(({ body }) => body === comment.body);
  return comments.filter((comment) => isNew(seen, comment, 'thread')).every(saysAgain);
}
