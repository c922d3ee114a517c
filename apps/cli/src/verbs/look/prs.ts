import { Option } from 'commander';
import type { PullRequestDto } from '#sdk';
import { timeIn, type Session, type Verb } from '../helpers/verb.js';

const short = (sha: string) => sha.slice(0, 10);
const dollars = (amount: number | null) => (amount === null ? null : `$${amount.toFixed(2)}`);
const standingOf = ({ state, need }: PullRequestDto) => (need ? `${state}, needs you` : state);

interface ListOptions {
  state?: PullRequestDto['state'];
  since?: string;
  limit: number;
}

async function list({ api, out }: Session, { state, since, limit }: ListOptions): Promise<void> {
  const page = await api.listPullRequests({ query: { state, since: await timeIn(since, '--since', 'ago'), limit } });
  out.result(page, () => [
    out.table(
      page.pullRequests,
      [
        ['pull request', (pull) => pull.ref],
        ['item', (pull) => pull.itemRef],
        ['state', standingOf],
        ['rounds', (pull) => pull.rounds],
        ['cost', (pull) => dollars(pull.costUsd)],
        ['title', (pull) => pull.title, 'clip'],
      ],
      (pull) => pull.waitingFor,
    ) ||
      (state || since
        ? 'No followed pull request fits.'
        : 'No pull request has been followed. Give a route "execution.follow".'),
    page.nextCursor && `These are the latest ${limit}.`,
  ]);
}

/** An item's ref gives its latest pull request. */
async function find({ api }: Session, typed: string) {
  if (/^pr_[0-9a-f]+$/.test(typed)) return api.getPullRequest({ path: { id: typed } });
  const [latest] = (await api.listPullRequests({ query: { ref: typed, limit: 1 } })).pullRequests;
  if (!latest) throw new Error(`No followed pull request is ${typed}, or began on it.`);
  return api.getPullRequest({ path: { id: latest.id } });
}

async function show(session: Session, typed: string): Promise<void> {
  const { out, commandLine } = session;
  const found = await find(session, typed);
  const { pullRequest: pull, rounds, timeline } = found;
  out.result(found, () => [
    out.fields({
      'Pull request': `${pull.ref} ${pull.url}`,
      Title: pull.title,
      Item: pull.itemRef !== pull.ref && pull.itemRef,
      State: standingOf(pull),
      Answer: `${pull.answer}: ${pull.reason}`,
      Problem: pull.problem,
      Head: short(pull.headSha),
      Route: `${pull.routeName}, agent ${pull.agentProfile}, merge: ${pull.merge}`,
      Flakes: pull.flakes.map(({ check }) => check).join(', '),
      Cost: dollars(pull.costUsd),
      Revert: pull.revertUrl,
    }),
    out.table(
      rounds,
      [
        ['round', (round) => round.number],
        ['result', (round) => round.result ?? 'under way'],
        ['commit', (round) => round.commit && short(round.commit)],
        ['runs', (round) => round.runIds.join(' ')],
      ],
      (round) => round.reason,
    ),
    out.fields(
      Object.fromEntries(timeline.map(({ at, text }, index) => [`${index + 1}. ${out.ago(at)}`, text] as const)),
    ),
    pull.canResume &&
      `Answer with "resume" or "${pull.canRevert ? 'revert' : 'stop'}":\n  ${commandLine(`prs resume ${pull.id} --head ${short(pull.headSha)}`)}`,
  ]);
}

const decide =
  (call: 'resumePullRequest' | 'stopFollowingPullRequest' | 'revertPullRequest') =>
  async (session: Session, typed: string, { head }: { head: string }) => {
    const { id } = (await find(session, typed)).pullRequest;
    const answer = await session.api[call]({ path: { id }, body: { headSha: head } });
    const decision = answer.timeline.findLast(({ kind }) => kind === 'person');
    session.out.result(answer, () => `${answer.pullRequest.ref}: ${decision?.text ?? answer.pullRequest.reason}`);
  };

const HEAD = ['--head <sha>', 'the head that you looked at, as "prs show" gives it; any other is refused'] as const;

export function prsVerbs(program: Verb): void {
  const prs = program.group('prs', 'list the pull requests that are followed, and what each waits for');
  prs
    .apiVerb('list', 'list them, newest first (the default)', list, true)
    .addOption(
      new Option('--state <state>', 'only those in this state').choices(['open', 'merged', 'closed', 'stopped']),
    )
    .option('--since <time>', 'only those with news since then, such as 12h')
    .limitOption(50);
  prs.apiVerb('show <ref>', "print one with its rounds and its timeline; takes its ref or URL, or its item's", show);
  prs.apiVerb('resume <ref>', 'let one that is held go on', decide('resumePullRequest')).requiredOption(...HEAD);
  prs
    .apiVerb('stop <ref>', 'stop following one, and leave it open', decide('stopFollowingPullRequest'))
    .option(...HEAD);
  prs
    .apiVerb(
      'revert <ref>',
      'open a pull request that undoes one on whose merge the base turned red',
      decide('revertPullRequest'),
    )
    .requiredOption(...HEAD);
}
