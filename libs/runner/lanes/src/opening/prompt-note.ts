import { HOW_TO_PROPOSE_A_TITLE } from '#rules';
import { gatesFor } from '../checks/gates.js';
import { describeProtection } from '../checks/protection.js';
import { OUR_IDENTITY } from '../git/git.js';
import { branchOf } from '../git/refs.js';
import type { Repository } from '../git/repository.js';
import { parseSettings } from '../git/settings.js';
import type { Job } from '../job.js';
import type { OpenLane } from './open-lane.js';
import { listed, short } from '../words.js';

/** What is added to the prompt. */
export async function promptNoteFor({ order, repository }: Job, { place, instructions }: OpenLane): Promise<string> {
  const { config, git, name } = repository;
  if (order.readOnly) {
    const work = place.base === place.start ? '' : ` The work on it is: git diff ${short(place.base)} HEAD`;
    return `You are in a throw-away checkout of "${name}" at ${short(place.start)}. No change to it is kept.${work}`;
  }
  const asked = gatesFor(config, order.verify ?? []);
  const gates = (asked.length ? asked : Object.entries(config.gates ?? {})).map(
    ([gate, command]) => `- ${gate}: ${command}`,
  );
  const { names, exceptions } = await describeProtection(git, config, place.base);
  return [
    `You are in a git checkout of "${name}", on the branch ${branchOf(order.key)}.`,
    'Stay on that branch and commit your work: only what is committed counts.',
    place.target &&
      `It holds the pull request #${order.pull}, so check out nothing else. The pull request's base branch is at ${place.target}. ` +
        (order.round
          ? 'Only add commits: a rebased or amended branch is not pushed.'
          : 'Rebase or merge that only if the task needs it, and keep every commit that others made.'),
    order.push && 'Do not push: the branch is pushed for you.',
    order.opensPullRequest &&
      !order.pull &&
      `A pull request is opened for you, with your summary as its description. ${HOW_TO_PROPOSE_A_TITLE}`,
    order.push && 'Write no "Fixes" or "Closes" before an issue in a commit message: the merge would close that issue.',
    instructions,
    gates.length && (asked.length ? 'These must pass on a clean checkout of your last commit:' : 'Its checks are:'),
    ...gates,
    names.length && `Do not change: ${listed(names)}${exceptions.length ? ` (except ${listed(exceptions)})` : ''}`,
  ]
    .filter(Boolean)
    .join('\n');
}

/** The variables that give an agent another name or address than the lane's config has, which is the user's. */
export async function ownIdentity({ git, settings }: Repository, agentEnv: Record<string, string> = {}) {
  const seen = { ...process.env, ...agentEnv };
  const places = Object.entries(agentEnv).filter(([name]) => /^(HOME|XDG_CONFIG_HOME|GIT_CONFIG_\w+)$/.test(name));
  const its = places.length
    ? parseSettings(await git.run(['config', '-z', '--list'], { env: Object.fromEntries(places) }))
    : settings;
  return Object.fromEntries(
    Object.entries(OUR_IDENTITY).flatMap(([variable, ours]) => {
      const name = variable.endsWith('NAME') ? 'user.name' : 'user.email';
      const value = its.get(name);
      return value && value === settings.get(name) ? [] : [[variable, seen[variable] || value || ours]];
    }),
  );
}
