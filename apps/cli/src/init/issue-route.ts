import {
  formatProblem,
  includesName,
  ISSUE_TO_MERGE,
  parseFileRoute,
  projectIdsOf,
  type FollowSettings,
  type Route,
} from '#rules';
import { cliOf, hasKey, type SignInAgent } from '../sign-in/logins.js';
import { freeName, withVariablesEscaped } from './config-draft.js';
import { allowPushes } from './repository.js';
import type { Checkout, Setup } from './setup.js';

type Policy = FollowSettings['merge'];

const DEFAULT_LABEL = 'agent';

const POLICY_WORDS: Record<Policy, string> = {
  approved: 'Parallax merges it once a person has approved it and its checks are green.',
  never: 'You merge it yourself.',
  green: 'Parallax merges it once its checks are green, without any review.',
};

const POLICY_CHOICES = [
  { value: 'approved', label: 'When a person has approved it', hint: 'and its checks are green' },
  { value: 'never', label: 'Never', hint: 'you merge it yourself' },
  { value: 'green', label: 'When its checks are green', hint: 'nobody reviews the code' },
];

/** The config's valid routes, each with its place in the file. */
const routesIn = ({ draft }: Setup) =>
  draft.entries('routes').flatMap((entry, index) => {
    const parsed = parseFileRoute(entry);
    return parsed.ok ? { index, route: parsed.value } : [];
  });

const labelsOf = ({ match }: Route) => match.labelsAdded?.any ?? [];

const policyOf = ({ execution }: Route) => execution.follow?.merge ?? 'never';

const isIssueRoute = (route: Route) =>
  route.trigger.type === 'ticket' &&
  route.execution.promptTemplate === ISSUE_TO_MERGE.promptTemplate &&
  labelsOf(route).length > 0;

/** The enabled agents that work in the checkout. One that has a key comes first, since it needs no sign-in. */
function agentsOn({ draft }: Setup, { name }: Checkout): string[] {
  const agents = draft
    .entries('agents')
    .filter(({ enabled, repositories }) => enabled !== false && [repositories].flat().includes(name)) as SignInAgent[];
  const canStart = (agent: SignInAgent) => {
    const cli = cliOf(agent);
    return Number(!!cli && hasKey(agent, cli));
  };
  return agents.toSorted((a, b) => canStart(b) - canStart(a)).map(({ profile }) => profile);
}

/** A route that merges without a review takes a new repository only when `--merge` says so. */
function mayJoin({ options }: Setup, route: Route, agents: string[]): boolean {
  const { enabled, trigger, target, execution } = route;
  const suitsAnyProject = !trigger.provider && !execution.lane?.repository;
  return (
    enabled &&
    suitsAnyProject &&
    agents.includes(target.agentRef.profile ?? '') &&
    (!options.label || includesName(labelsOf(route), options.label)) &&
    (options.merge ? policyOf(route) === options.merge : policyOf(route) !== 'green')
  );
}

/** A project that has routes of its own gains this one only on request, so that running `init` again starts no new work. */
async function chooseLabel(setup: Setup, hasRoutes: boolean): Promise<string> {
  const { options, dialogue } = setup;
  const question = 'Which label should hand an issue to the agent? Leave it empty to add no route.';
  const isWanted = !hasRoutes || options.merge;
  return options.label ?? dialogue.text(question, { initial: isWanted ? DEFAULT_LABEL : undefined });
}

async function addNewRoute(setup: Setup, projectId: string, label: string, agents: string[]) {
  const { options, dialogue, draft } = setup;
  const choices = agents.map((value) => ({ value }));
  const profile =
    agents.length > 1 ? await dialogue.choose('Which agent should do the work?', choices, agents[0]!) : agents[0];
  const question = 'When should Parallax merge a pull request?';
  const merge = options.merge ?? ((await dialogue.choose(question, POLICY_CHOICES, 'approved')) as Policy);
  const present = routesIn(setup).map(({ route }) => route);
  // The id is written to the file, so that the route keeps its claims when it is renamed.
  const id = freeName('implement', (candidate) => present.some((route) => route.id === candidate));
  const entry = {
    id,
    name: freeName('Implement', (candidate) => present.some((route) => route.name === candidate)),
    trigger: { type: 'ticket', projectId },
    match: { labelsAdded: { any: [label] } },
    target: { agentRef: { profile } },
    execution: { ...ISSUE_TO_MERGE, follow: { merge } },
    outcome: { postComment: { target: 'ticket' } },
  };
  const parsed = parseFileRoute(entry);
  if (!parsed.ok) return void dialogue.refuse(parsed.problems.map(formatProblem).join('\n'));
  draft.add('routes', withVariablesEscaped(entry));
  dialogue.say(`Added the route "${entry.name}".`);
  return parsed.value;
}

async function findOrAddRoute(setup: Setup, projectId: string, agents: string[]): Promise<Route | undefined> {
  const { options, dialogue, draft } = setup;
  const routes = routesIn(setup);
  const watching = routes.map(({ route }) => route).filter((route) => projectIdsOf(route).includes(projectId));
  const own = watching.find(
    (route) => isIssueRoute(route) && (!options.label || includesName(labelsOf(route), options.label)),
  );
  if (own) {
    if (options.merge && options.merge !== policyOf(own))
      dialogue.refuse(
        `The route "${own.name}" has follow.merge: ${policyOf(own)}. To change that, edit ${draft.path}.`,
      );
    dialogue.say(`The route "${own.name}" is there already.`);
    return own;
  }
  const shared = routes.find(({ route }) => isIssueRoute(route) && mayJoin(setup, route, agents));
  if (shared && (!watching.length || options.label)) {
    draft.set('routes', shared.index, ['trigger', 'projectId'], [...projectIdsOf(shared.route), projectId]);
    dialogue.say(`The route "${shared.route.name}" now watches ${projectId} too.`);
    return shared.route;
  }
  const label = await chooseLabel(setup, watching.length > 0);
  if (label) return addNewRoute(setup, projectId, label, agents);
  if (!dialogue.canAsk)
    dialogue.say(
      `${projectId} has routes already. To add one that opens pull requests, give --label ${DEFAULT_LABEL}.`,
    );
  return undefined;
}

/** Sets up the way from a labelled issue of the checkout's project to a pull request. */
export async function addIssueRoute(setup: Setup, checkout: Checkout, projectId: string): Promise<Route | undefined> {
  const agents = agentsOn(setup, checkout);
  const route = agents.length ? await findOrAddRoute(setup, projectId, agents) : undefined;
  if (!route) return undefined;
  allowPushes(setup, checkout);
  setup.dialogue.say(
    `An issue that gains the label "${labelsOf(route)[0]}" goes to ${route.target.agentRef.profile ?? 'its agent'}, and becomes a pull request. ${POLICY_WORDS[policyOf(route)]}`,
  );
  return route;
}
