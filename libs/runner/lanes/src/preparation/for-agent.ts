import { keepTail, stuckPolicyOf } from '#runner/executors';
import { endProcessesOf } from '#runner/processes';
import { waitUntilGatesCanRun } from '../checks/gates.js';
import { LaneError } from '../errors.js';
import { FETCH } from '../git/remote.js';
import { withSettings } from '../git/settings.js';
import type { Job } from '../job.js';
import type { OpenLane } from '../opening/open-lane.js';
import { listed, short } from '../words.js';
import { prepareCheckout } from './prepare.js';

const RECENT_COMMITS = 50;

/**
 * A sandbox may be unable to reach the remote of a partial clone. So the runner fetches the files of the latest commits,
 * which a diff, a rebase or a look at recent history needs. False for a clone that is not partial.
 */
async function fetchRecentFiles({ repository, signal }: Job, commits: string[]): Promise<boolean> {
  const { git, remote, settings } = repository;
  if (!remote || !(settings.has(`remote.${remote}.promisor`) || settings.has('extensions.partialclone'))) return false;
  const list = ['rev-list', '--objects', '--no-object-names', '--missing=print', `--max-count=${RECENT_COMMITS}`];
  const env = withSettings([['fetch.negotiationAlgorithm', 'noop']]);
  // In a clone without trees, the first round brings the trees that name the files.
  for (let round = 0; round < 2; round++) {
    const lines = [];
    for (const commit of new Set(commits)) lines.push(await git.run([...list, commit, '--'], { signal }));
    const missing = new Set(lines.join('\n').match(/(?<=^\?)\w+/gm));
    if (!missing.size) break;
    const input = `${[...missing].join('\n')}\n`;
    const { code } = await git.attempt([...FETCH, '--filter=blob:none', '--stdin', '--', remote], {
      input,
      env,
      signal,
    });
    if (code !== 0) break;
  }
  return true;
}

const OUTPUT_CHARACTERS = 2000;

/**
 * Prepares the checkout in which the agent will work, and returns the lines for its prompt. A `setup` that fails on the
 * base throws. Where the checkout has work of its own, that may be the cause, so the agent is told and can mend it.
 */
export async function prepareForAgent(job: Job, { place, instructions }: OpenLane): Promise<string[]> {
  const { order, repository, run } = job;
  const { setup: command } = repository.config;
  if (command) await waitUntilGatesCanRun(job, 'queued');
  const isPartial = await fetchRecentFiles(job, [place.start, place.base]);
  const purpose = order.readOnly ? 'read-only' : 'lane';
  const { setup, gaps, copied, changed } = await prepareCheckout(job, {
    folder: place.folder,
    commit: place.start,
    purpose,
  }).finally(() => (command && order.readOnly ? endProcessesOf(run.request.runId, stuckPolicyOf(run)) : undefined));

  const lines = [
    ...gaps,
    isPartial &&
      `This is a partial clone: files from before the last ${RECENT_COMMITS} commits may be missing from its history.`,
    copied.length && `These ignored files were copied in, and must never be committed: ${listed(copied)}`,
    changed.length &&
      `The set-up changed these tracked files. Commit them only if your work needs it: ${listed(changed)}`,
  ].filter((line) => typeof line === 'string');
  if (!command) return lines;
  if (!setup || setup.exitCode === 0)
    return [`Its set-up has run here, and git ignores the new files that it left: ${command}`, ...lines];

  const ending = setup.exitCode === null ? 'did not finish' : `exited with code ${setup.exitCode}`;
  const failure = `${ending}: ${command}${setup.output && `\n${keepTail(setup.output, OUTPUT_CHARACTERS)}`}`;
  if (place.start === place.base && !instructions && !order.pull)
    throw new LaneError(
      `No agent was started, since the set-up of "${repository.name}" on ${short(place.start)} ${failure}`,
    );
  const advice = order.readOnly
    ? []
    : ['If the work on this branch is the cause, mend it: the gates need the set-up to pass.'];
  return [...lines, `Its set-up ${failure}`, ...advice];
}
