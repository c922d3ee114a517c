import { laneTerms, messageOf, requiresLane, type Clone, type Terms } from '#rules';
import { assertPossible, chooseRepository, repositoriesOf } from '#runner/lanes';
import { failed, warning, type Check, type Finding, type Machine } from './check.js';

interface Work {
  subject: string;
  profile: string | undefined;
  terms: Terms;
  /** The `owner/repo` of the items that it is for, where that is known. */
  source?: string | undefined;
}

/** Checks what a run on this machine's agent would need: a repository, its gates and a push. `clone` is where it would work. */
export async function checkLaneTerms(
  { subject, profile, terms, source }: Work,
  machine: Machine,
): Promise<{ findings: Finding[]; clone?: Clone | undefined }> {
  const agent = machine.agents?.find((candidate) => candidate.profile === profile);
  if (!agent) return { findings: [] };
  const own = (machine.repositories ?? []).filter(({ name }) => repositoriesOf(agent).includes(name));
  const order = laneTerms(terms, { owner: 'preflight', source }).lane!;
  if (!own.length && !requiresLane(order)) return { findings: [] };
  const fix = "Change the runner's config as that says, or execution.lane and execution.verify.";
  // Doubt only warns: an item may lead to a repository that the terms do not, by a former name or a card's parent.
  // A push to a repository that none of the agent's remotes names is too likely a mistake for that.
  let isCertain = !own.length || !!order.repository || (!!source && !!order.push);
  try {
    const repository = await chooseRepository(order, own, agent.profile);
    isCertain = true;
    if (repository) assertPossible(order, repository);
    return { findings: [], clone: repository?.clone };
  } catch (error) {
    const detail = messageOf(error);
    return { findings: [isCertain ? failed(subject, detail, fix, 'lane') : warning(subject, detail, fix)] };
  }
}

export const checkWorkflowLanes: Check = async (machine) => {
  const steps = (machine.workflows ?? [])
    .filter(({ enabled }) => enabled)
    .flatMap(({ id, steps }) => steps.map((step) => ({ subject: `workflow ${id}, step ${step.name}`, step })));
  const checks = steps.flatMap(({ subject, step }) =>
    step.type === 'agent' ? checkLaneTerms({ subject, profile: step.agent, terms: step.execution ?? {} }, machine) : [],
  );
  // A step's repository is that of the item that starts the workflow, which is not known here.
  return (await Promise.all(checks)).flatMap(({ findings }) => findings).filter(({ status }) => status === 'failed');
};
