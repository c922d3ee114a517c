import { messageOf } from '#rules';
import {
  inspectRepository,
  RemoteUnavailable,
  repositoriesOf,
  whyPushFails,
  type RepositoryConfig,
} from '#runner/lanes';
import { counted } from '#wording';
import { failed, passed, warning, type Finding, type Machine } from './check.js';
import { checkLanes, type Progress } from './lane-checks.js';

const TIMEOUT_SECONDS = 20;

async function checkRepository(config: RepositoryConfig, { agents = [] }: Machine): Promise<Finding> {
  const subject = `repository ${config.name}`;
  const timeout = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
  try {
    const { remote, slug, baseBranch } = await inspectRepository(config, timeout);
    if (config.push && !remote)
      return failed(subject, 'It allows pushes, and has no remote.', 'Add a remote, or remove "push".', 'no_remote');
    if (!agents.some((agent) => repositoriesOf(agent).includes(config.name)))
      return warning(subject, 'No agent works in it.', `Add "repositories: [${config.name}]" to an agent.`);
    const gates = counted(Object.keys(config.gates ?? {}).length, 'gate');
    const base = remote ? `${remote}/${baseBranch}` : baseBranch;
    return passed(subject, `${config.path}${slug ? ` (${slug})` : ''}, from ${base}, with ${gates}`);
  } catch (error) {
    if (!timeout.aborted && !(error instanceof RemoteUnavailable))
      return failed(subject, messageOf(error), 'Correct its path, remote or base in the config file.', 'unusable');
    const problem = timeout.aborted ? `Its remote did not answer within ${TIMEOUT_SECONDS} s.` : messageOf(error);
    return failed(subject, problem, `Make "git fetch" work in ${config.path} without a prompt.`, 'unreachable');
  }
}

async function checkPush(config: RepositoryConfig): Promise<Finding> {
  const subject = `push from ${config.name}`;
  const problem = await whyPushFails(config, AbortSignal.timeout(TIMEOUT_SECONDS * 1000)).catch(messageOf);
  if (problem === undefined) return passed(subject, 'The remote accepts a dry run');
  const fix = `Make "git push" work in ${config.path} without a prompt. The runner pushes with that clone's own credentials, and not with a project's token.`;
  return failed(subject, `It has "push: true", but a dry run fails: ${problem}`, fix, 'cannot_push');
}

/** With `progress`, a lane is made of each repository that has passed so far. */
export async function checkRepositories(machine: Machine, progress: Progress | undefined): Promise<Finding[]> {
  const { repositories = [] } = machine;
  const findings = await Promise.all(repositories.map((config) => checkRepository(config, machine)));
  const usable = repositories.filter((_, index) => findings[index]!.status === 'ok');
  const pushes = await Promise.all(usable.filter(({ push }) => push).map(checkPush));
  return [...findings, ...pushes, ...(progress ? await checkLanes(usable, machine, progress) : [])];
}
