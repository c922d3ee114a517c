import { descriptionOf, PULL_REQUEST_TRIGGERS, WRITE_KINDS, type Described } from '#descriptions';
import { projectIdsOf } from '#wording';
import { targetAccountOf } from '../accounts.js';
import type { Problem } from '../problems.js';
import { includesName } from '../text.js';
import type { RouteDraft, TriggerType } from './route-schema.js';

export const PULL_REQUESTS: readonly TriggerType[] = PULL_REQUEST_TRIGGERS;
export const ITEMS: readonly TriggerType[] = [...PULL_REQUESTS, 'ticket', 'comment', 'manual'];

export const mayBeOnPullRequest = ({ trigger }: Pick<RouteDraft, 'trigger'>) =>
  ITEMS.includes(trigger.type) && trigger.type !== 'ticket';

/** Parallax raises these itself, for a project of any source. */
const OWN_TRIGGERS: readonly TriggerType[] = ['schedule', 'manual', 'message'];

const WRITE_WORDS = { postComment: 'comments', labels: 'labels', state: 'states', assignee: 'assignees' };

export const oneOf = (names: readonly string[]) =>
  names.length > 1 ? `${names.slice(0, -1).join(', ')} or ${names.at(-1)}` : names.join();

/** Checks the state that an outcome sets, on a source whose states are fixed. */
export function* stateProblems(state: unknown, { name, states }: Pick<Described, 'name' | 'states'>, at: string[]) {
  if (typeof state !== 'string' || !states) return;
  const settable = states.names.filter((known) => known !== states.reserved?.name);
  if (includesName(settable, state)) return;
  const reason = states.reserved ? `. ${states.reserved.because}` : '';
  yield { path: [...at, 'state'], message: `must be ${oneOf(settable)} on ${name}${reason}` };
}

/** Finds what the route needs of its project's source, and that source cannot do. */
export function sourceProblems(route: RouteDraft, project: { id: string; provider: string }): Problem[] {
  const { trigger, target } = route;
  const source = descriptionOf(project.provider);
  if (!source) return [];
  const isOn = `project "${project.id}" is a ${source.provider} project`;
  if (!OWN_TRIGGERS.includes(trigger.type) && !source.triggers.includes(trigger.type)) {
    const message = `${isOn}, which raises no ${trigger.type} event. It raises ${oneOf(source.triggers)}`;
    return [{ path: ['trigger', 'type'], message }];
  }
  const account = targetAccountOf(target.agentRef);
  if (account && account.provider !== source.provider && !trigger.provider) {
    const instead = source.account ? `Use ${source.account.id.name}` : 'Name the agent by its profile';
    const message = `${isOn}, where a ${account.fields.id.label} means nothing. ${instead}`;
    return [{ path: ['target', 'agentRef', account.fields.id.name], message }];
  }
  const { any = [], all = [] } = route.match.headBranch ?? {};
  if (trigger.type === 'comment' && !source.code && any.length + all.length > 0)
    return [{ path: ['match', 'headBranch'], message: `${isOn}, which has no pull requests` }];
  // A posted event about an item that its source does not have is run, and nothing is written.
  const hasItems = source.triggers.some((type) => ITEMS.includes(type));
  return hasItems && ITEMS.includes(trigger.type) ? [...writeProblems(route, source, isOn)] : [];
}

/** Why the route cannot be saved, going by those of `projects` that it watches. A route that is switched off may stay. */
export function refusalsBySource(route: RouteDraft, projects: readonly { id: string; provider: string }[]): Problem[] {
  const watched = route.enabled ? projectIdsOf(route) : [];
  return projects.filter(({ id }) => watched.includes(id)).flatMap((project) => sourceProblems(route, project));
}

function* writeProblems({ outcome, guard }: RouteDraft, source: Described, isOn: string): Generator<Problem> {
  const lacking = WRITE_KINDS.filter((kind) => !source.writes.includes(kind));
  for (const [at, writes = {}] of [
    [['outcome'], outcome],
    [['outcome', 'onFailure'], outcome.onFailure],
  ] as const) {
    for (const kind of lacking.filter((one) => writes[one] !== undefined))
      yield { path: [...at, kind], message: `${isOn}, where Parallax cannot write ${WRITE_WORDS[kind]}` };
    yield* stateProblems(writes.state, source, [...at]);
  }
  if (guard.markers && lacking.includes('labels'))
    yield { path: ['guard', 'markers'], message: `must be false: ${isOn}, which has no labels` };
}
