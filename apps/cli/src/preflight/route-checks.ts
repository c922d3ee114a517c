import {
  fitsAgentRef,
  formatProblem,
  listWarnings,
  projectIdsOf,
  promptOf,
  withHowTos,
  type Problem,
  type Route,
} from '#rules';
import { hermesModelRefusal, promptProblem } from '#runner/executors';
import type { Parallax } from '#sdk';
import { adapterFor, type ProjectSpec } from '#sources/registry';
import { probeTimeout } from '../client/server-probe.js';
import { endingProblems } from '../config/route-endings.js';
import { failed, passed, skipped, warning, type Check, type Finding, type Machine } from './check.js';
import { checkLaneTerms } from './lane-term-checks.js';
import { PullRequestChecks } from './pull-request-checks.js';

/** Gathers what would be in force after a reload: the file's entries, and whatever else the server has. */
async function gather(
  { agents = [], projects = [], routes = [], workflows = [], mode }: Machine,
  api: Parallax | undefined,
) {
  const [offered, watched, stored, saved] = await Promise.all([
    api?.listAgents(probeTimeout()),
    api?.listProjects(probeTimeout()),
    api?.listRoutes(probeTimeout()),
    api?.listWorkflows(probeTimeout()),
  ]);
  const lasts = ({ managedBy }: { managedBy?: string }) => mode === 'runner' || managedBy !== 'config';
  const own = agents.map((agent) => ({
    ...agent,
    status: agent.enabled === false ? 'disabled' : 'idle',
  }));
  const savedWorkflows = saved?.workflows ?? [];
  return {
    agents: [
      ...own,
      ...(offered?.agents ?? []).filter(({ profile }) => !own.some((agent) => agent.profile === profile)),
    ],
    projects: [...projects, ...(watched?.projects ?? []).filter(lasts)],
    routes: [...routes, ...((stored?.routes ?? []).filter(lasts) as unknown as Route[])].filter(
      ({ enabled }) => enabled,
    ),
    workflows: [...workflows, ...savedWorkflows.filter(lasts).map(({ id, definition }) => ({ ...definition, id }))]
      .filter(({ enabled }) => enabled)
      .map(({ id }) => id),
    pausedWorkflows: savedWorkflows.filter(({ paused }) => paused).map(({ id }) => id),
  };
}

type Known = Awaited<ReturnType<typeof gather>>;

/** The `owner/repo` in which the work on the project's items is done. */
function sourceOf(projectId: string, { projects }: Known): string | undefined {
  const project = projects.find(({ id }) => id === projectId) as ProjectSpec | undefined;
  return project && adapterFor(project).repositoryOf?.(project);
}

function judgeProblem(subject: string, problem: Problem, { commandLine }: Machine): Finding {
  const [part, kind, field] = problem.path;
  const detail = formatProblem(problem);
  if (part === 'trigger')
    return failed(subject, detail, `Correct its trigger, or add the project with "${commandLine('init')}".`);
  if (kind === 'reviewer') return failed(subject, detail, 'Correct execution.reviewer, or add that agent.');
  if (part !== 'target') return warning(subject, detail, 'Edit the route, unless you mean it.');
  if (kind === 'workflowId') return failed(subject, detail, 'Correct its target, or add or enable the workflow.');
  const remedy =
    field === 'profile'
      ? `add the agent with "${commandLine('init')}" on its machine`
      : `give exactly one agent that ${field}`;
  return failed(subject, detail, `Correct its target, or ${remedy}.`);
}

function judgeWorkflow(subject: string, id: string, { pausedWorkflows }: Known, { commandLine }: Machine): Finding {
  return pausedWorkflows.includes(id)
    ? warning(subject, `Its workflow, ${id}, is paused.`, `See: ${commandLine('workflows')}`)
    : passed(subject, `Starts the workflow ${id}`);
}

function judgeAgent(subject: string, agent: Known['agents'][number], { commandLine }: Machine): Finding {
  const detail = `Its agent, ${agent.profile}, is ${agent.status}.`;
  if (agent.status === 'disabled')
    return failed(subject, detail, "Take enabled: false off the agent, or change the route's target.");
  if (agent.status === 'offline') return failed(subject, detail, `Start its runner, or change the route's target.`);
  if (['paused', 'resting'].includes(agent.status))
    return warning(subject, detail, `See why: ${commandLine('agents')}`);
  return passed(subject, `Goes to ${agent.profile}`);
}

/** Checks, for each of the route's projects, that a run could be checked, pushed, opened and merged as the route asks. */
async function checkEnding(subject: string, route: Route, known: Known, machine: Machine, pulls: PullRequestChecks) {
  const fix = 'Change the config as that says, and run this again.';
  const findings = endingProblems(route, machine).map((problem) =>
    failed(subject, formatProblem(problem), fix, 'lane'),
  );
  if (findings.length) return findings;
  const { lane, follow } = route.execution;
  const profile = machine.agents?.find((agent) => fitsAgentRef(agent, route.target.agentRef))?.profile;
  // A followed pull request is repaired by pushing to it.
  const terms =
    follow && !lane?.pullRequest
      ? { ...route.execution, lane: { optional: true, ...lane, push: true } }
      : route.execution;
  for (const projectId of projectIdsOf(route)) {
    const source = sourceOf(projectId, known);
    const { findings: found, clone: inLane } = await checkLaneTerms({ subject, profile, terms, source }, machine);
    const clone = inLane ?? { source };
    // An agent that may work without a lane then opens its pull request with a token of its own.
    const isOpenedByUs = lane?.pullRequest && (!lane.optional || inLane);
    if (!found.length && clone.source && (follow || isOpenedByUs))
      found.push(...(await pulls.check(subject, route, projectId, clone)));
    findings.push(...found.filter(({ detail }) => !findings.some((earlier) => earlier.detail === detail)));
  }
  return findings;
}

export const checkRoutes: Check = async (machine, api) => {
  if (!machine.routes && !api) return [];
  const known = await gather(machine, api);
  if (!known.routes.length)
    return [
      warning(
        'routes',
        'None is enabled, so nothing starts by itself.',
        `Run "${machine.commandLine('init')}" on the server.`,
      ),
    ];
  const problems = listWarnings(known.routes, known);
  // A lone server's agents come from its runners, so they are known only while it runs.
  const areAgentsKnown = api !== undefined || machine.agents !== undefined;
  const pulls = new PullRequestChecks(machine, known.projects);
  const judged = known.routes.map(async (route, index) => {
    const subject = `route ${route.name}`;
    const own = problems
      .filter(({ path }) => path[0] === index)
      .map(({ path, message }) => ({ path: path.slice(1), message }));
    const findings = own
      .filter(({ path }) => areAgentsKnown || (path[1] !== 'agentRef' && path[1] !== 'reviewer'))
      .map((problem) => judgeProblem(subject, problem, machine));
    if (findings.some(({ status }) => status === 'failed')) return findings;
    const { workflowId } = route.target;
    if (workflowId) return [judgeWorkflow(subject, workflowId, known, machine), ...findings];
    const agent = known.agents.find((candidate) => fitsAgentRef(candidate, route.target.agentRef));
    const local = machine.agents?.find(({ profile }) => profile === agent?.profile);
    findings.push(...(await checkEnding(subject, route, known, machine, pulls)));
    if (findings.some(({ status }) => status === 'failed')) return findings;
    const watched = projectIdsOf(route).map((id) => known.projects.find((project) => project.id === id));
    const prompts = watched.map((project) => withHowTos(promptOf(route.execution), project?.provider));
    const lack = local && prompts.map((prompt) => promptProblem(local, prompt, machine.isolation)).find(Boolean);
    if (lack && agent?.status !== 'disabled') return [warning(subject, lack.problem, lack.fix), ...findings];
    return [
      agent ? judgeAgent(subject, agent, machine) : skipped(subject, 'Its agent can be checked once the server runs.'),
      ...findings,
    ];
  });
  return (await Promise.all(judged)).flat();
};

/** Finds the file's routes whose `modelOverride` their Hermes would not honour. Each of their runs would fail. */
export const checkModelOverrides: Check = async ({ routes = [], agents = [] }) => {
  const findings = await Promise.all(
    routes.map(async ({ name, enabled, target, execution: { modelOverride } }) => {
      if (!enabled || !modelOverride || !target.agentRef) return [];
      const agent = agents.find((candidate) => fitsAgentRef(candidate, target.agentRef));
      const refusal = agent?.executor === 'hermes' && (await hermesModelRefusal(agent, modelOverride));
      return refusal ? [failed(`route ${name}, model`, `Every run on ${agent.profile} would fail.`, refusal)] : [];
    }),
  );
  return findings.flat();
};
