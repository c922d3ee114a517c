import { laneTerms, messageOf, requiresLane, type Terms } from '#rules';
import { assertPossible, chooseRepository, repositoriesOf } from '#runner/lanes';
import { failed, warning, type Check, type Finding, type Machine } from './check.js';

interface Work {
  subject: string;
  profile: string | undefined;
  terms: Terms;
  /** The `owner/repo` of the items that it is for, where that is known. */
  source?: string | undefined;
}

/** Checks what a run on this machine's agent would need: a repository, its gates, a push and a pull request. */
export async function checkLaneTerms({ subject, profile, terms, source }: Work, machine: Machine): Promise<Finding[]> {
  const agent = machine.agents?.find((candidate) => candidate.profile === profile);
  if (!agent) return [];
  const own = (machine.repositories ?? []).filter(({ name }) => repositoriesOf(agent).includes(name));
  const order = laneTerms(terms, { owner: 'preflight', source }).lane!;
  if (!own.length && !requiresLane(order)) return [];
  const fix = "Change the runner's config as that says, or the lane and verify that are asked for.";
  let isCertain = !own.length || !!order.repository;
  try {
    const repository = await chooseRepository(order, own, agent.profile);
    isCertain = true;
    if (repository) assertPossible(order, repository);
    return [];
  } catch (error) {
    // Doubt only warns: an item may lead to a repository that the terms do not, by a former name or a card's parent.
    return [isCertain ? failed(subject, messageOf(error), fix, 'lane') : warning(subject, messageOf(error), fix)];
  }
}

export const checkWorkflowLanes: Check = async (machine) => {
  const steps = (machine.workflows ?? [])
    .filter(({ enabled }) => enabled)
    .flatMap(({ id, steps }) => steps.map((step) => ({ subject: `workflow ${id}, step ${step.name}`, step })));
  const findings = steps.flatMap(({ subject, step }) =>
    step.type === 'agent' ? checkLaneTerms({ subject, profile: step.agent, terms: step.execution ?? {} }, machine) : [],
  );
  // A step's repository is that of the item that starts the workflow, which is not known here.
  return (await Promise.all(findings)).flat().filter(({ status }) => status === 'failed');
};
