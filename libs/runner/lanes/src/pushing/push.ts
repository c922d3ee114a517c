import { faultsIn, messageOf, type Evidence } from '#rules';
import { Backoff, notice, pause } from '#runner/executors';
import { FixableError } from '../errors.js';
import { pointersIn, pushLfsObjects } from '../git/lfs.js';
import { refs } from '../git/refs.js';
import { lastKnownBase, lookUp } from '../git/remote.js';
import type { Repository } from '../git/repository.js';
import type { Job } from '../job.js';
import { branchNameOf, lastAgreedRef, type Destination } from '../remote-branch/destination.js';
import { whyOthersCommitsAreLost } from '../remote-branch/others-commits.js';
import type { Workplace } from '../run/checkpoint.js';
import { assertSubmodulesArePushed } from '../submodules/pushed.js';
import { assertNoSecrets } from './secret-scan.js';

export const PUSH = ['push', '--quiet', '--no-verify', '--no-follow-tags', '--no-signed', '--recurse-submodules=no'];

const movedMeanwhile = (now: string | undefined) =>
  new FixableError(
    now
      ? 'Somebody pushed to it during the run. The next round starts with their commits: check that the work still fits.'
      : 'Somebody deleted it during the run.',
  );

/** A fresh clone looks for Git LFS files where its `.lfsconfig` says, and the runner uploads to where the user's does. */
async function assertSameLfsServer(repository: Repository, commit: string, head: string | undefined) {
  const serverAt = async (at: string) =>
    (await repository.git.attempt(['config', '--no-includes', `--blob=${at}:.lfsconfig`, '--get-regexp', 'url$']))
      .stdout;
  const server = await serverAt(commit);
  if (!server) return;
  for (const known of [await lastKnownBase(repository), head]) if (known && (await serverAt(known)) === server) return;
  throw new FixableError(
    'Its .lfsconfig names another Git LFS server than the base, where its files would be missing.',
  );
}

/** Checks the commits for secrets, and uploads their Git LFS files. Throws if a fresh clone would lack something. */
async function checkAndUploadReferences(job: Job, commit: string, head: string | undefined): Promise<void> {
  const { repository, run, signal } = job;
  const known = [`--remotes=${repository.remote}`, `--glob=${refs.fetched('*')}`, ...(head ? [head] : [])];
  const range = [commit, '--not', ...known, '--'];
  const replaced = head ? [head, '--not', commit, '--'] : undefined;
  const pointers = await pointersIn(repository, range, signal);
  await assertNoSecrets(repository, { range, pointers, secrets: run.secrets }, signal);
  await assertSubmodulesArePushed(job, range, replaced);
  await assertSameLfsServer(repository, commit, head);
  // The remote has the files of the commits that a rebase has copied, and this clone may never have fetched them.
  const uploaded = new Set(replaced && (await pointersIn(repository, replaced, signal)).map(({ oid }) => oid));
  const missing = pointers.filter(({ oid }) => !uploaded.has(oid));
  await pushLfsObjects(repository, missing, signal);
}

/** Replaces on the remote only the head that the lane took in, or later commits that `commit` contains. */
async function pushBranch(job: Job, key: string, destination: Destination, commit: string): Promise<void> {
  const { repository, signal } = job;
  const { git, remote } = repository;
  const { ref, head } = destination;
  const headNow = async () => (await lookUp(repository, ref, signal)).commit;
  const isTakenIn = async (id: string) =>
    (await git.commitOf(id)) && (await git.contains(commit, id)) && (!head || (await git.contains(id, head)));

  const now = await headNow();
  if (now !== commit) {
    if (now !== head && !(now && (await isTakenIn(now)))) throw movedMeanwhile(now);
    await checkAndUploadReferences(job, commit, now);
    const push = [...PUSH, `--force-with-lease=${ref}:${now ?? ''}`, '--', remote!, `${commit}:${ref}`];
    const answer = await git.attempt(push, { signal });
    const after = answer.code === 0 ? commit : await headNow();
    if (after !== commit) throw after === now ? git.failure(push, answer) : movedMeanwhile(after);
  }
  await repository.updateRefs(`update ${lastAgreedRef(key, destination)} ${commit}`);
}

/** Waits for the server's word that the run's item is still open. A closed one ends in a cancel, at which this throws. */
async function waitUntilItemIsOpen({ run, signal }: Job): Promise<void> {
  const backoff = new Backoff(250, 30_000);
  for (;;) {
    const obstacle = await run.obstacleToPush?.(signal);
    signal.throwIfAborted();
    if (!obstacle) return;
    run.report({ status: 'running', reason: obstacle });
    await pause(backoff.next(), signal);
  }
}

/** Pushes our branch `name`, if that was asked for and the evidence is sound, and adds what came of it. */
export async function pushIfSound(job: Job, name: string, evidence: Evidence, place?: Workplace): Promise<void> {
  const { order, repository, run, signal } = job;
  if (!evidence.commits.length || faultsIn(evidence).length) return;
  if (!order.push) {
    const why = `The pull request #${order.pull} is unchanged: this run does not push. Set lane.push for that.`;
    if (place?.target) evidence.unchecked = [...(evidence.unchecked ?? []), why];
    return;
  }
  await waitUntilItemIsOpen(job);
  const destination = place?.destination ?? {
    ref: refs.branch(name),
    head: await repository.git.commitOf(refs.pushed(name)),
  };
  const what = `${branchNameOf(destination)} to "${repository.remote}"`;
  run.report({ status: 'running', reason: `Pushing ${what}.` });
  try {
    const harm = place && (await whyOthersCommitsAreLost(job, place, evidence.lane.commit));
    if (harm) throw new FixableError(harm);
    await pushBranch(job, name, destination, evidence.lane.commit);
    evidence.lane.isPushed = true;
    evidence.lane.branch = branchNameOf(destination);
    run.log(notice(`Pushed ${what}.`));
  } catch (error) {
    signal.throwIfAborted();
    const detail = `Could not push ${what}: ${messageOf(error)}`;
    evidence.checks.push({ name: 'push', passed: false, isFinal: !place || !(error instanceof FixableError), detail });
  }
}
