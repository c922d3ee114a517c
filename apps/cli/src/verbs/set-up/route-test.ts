import { Option } from 'commander';
import type { RouteInput, TestItemDto } from '#sdk';
import { projectIdsOf } from '#wording';
import { indented } from '../../words.js';
import { repeated, type Session, type Verb } from '../helpers/verb.js';

type Lists = 'label' | 'assignee' | 'reviewer' | 'hadLabel' | 'hadAssignee' | 'hadReviewer';

interface TestOptions extends Partial<Record<Lists, string[]>> {
  file?: string;
  project?: string;
  ref?: string;
  author?: string;
  title?: string;
  body?: string;
  state: string;
  issueType?: string;
  base?: string;
  head?: string;
  draft?: boolean;
  backlog?: boolean;
}

async function routeToTest({ api }: Session, id: string | undefined, file: string | undefined): Promise<RouteInput> {
  if (id && !file) {
    const { managedBy, ...route } = (await api.getRoute({ path: { id } })).route;
    return route;
  }
  if (!file) throw new Error('Name a saved route, or give one with --file.');
  const routes = await (await import('../../config/read-file.js')).readRouteFile(file);
  const [route, another] = routes.filter((candidate) => !id || candidate.id === id);
  if (route && !another) return route;
  throw new Error(`Name one of the routes in ${file}: ${routes.map((candidate) => candidate.id).join(', ')}.`);
}

/** The kind of item, its project and its tracker are those that the route listens to. */
function itemFor({ trigger }: RouteInput, options: TestOptions): TestItemDto {
  const { ref, title, body, state, issueType } = options;
  return {
    kind: trigger.type.startsWith('pr_') ? 'pull_request' : 'issue',
    projectId: options.project ?? projectIdsOf({ trigger })[0],
    provider: trigger.provider,
    ref,
    title,
    body,
    state,
    labels: options.label,
    assignees: options.assignee,
    reviewers: options.reviewer,
    issueType,
    author: options.author,
    baseBranch: options.base,
    headBranch: options.head,
    isDraft: options.draft,
  };
}

async function test(session: Session, id: string | undefined, options: TestOptions): Promise<void> {
  const { api, out } = session;
  const route = await routeToTest(session, id, options.file);
  const { hadLabel: labels = [], hadAssignee: assignees = [], hadReviewer: reviewers = [] } = options;
  const previous = options.backlog ? null : { labels, assignees, reviewers };
  const result = await api.testRoute({ body: { route, item: itemFor(route, options), previous } });
  if (!result.matched) out.fail();
  out.result(result, () => [
    out.table(
      result.verdicts,
      [
        ['clause', (verdict) => verdict.clause],
        ['holds', (verdict) => (verdict.passed ? 'yes' : 'NO')],
        ['found', (verdict) => verdict.actual, 'clip'],
      ],
      (verdict) => (verdict.passed ? null : `wants ${verdict.expected}`),
    ),
    result.matched ? 'The route would fire, with this prompt:' : 'The route would not fire.',
    result.prompt && indented(result.prompt),
  ]);
}

export function routeTestVerb(routes: Verb): void {
  const backlog = new Option('--backlog', 'it was there before watching began, so nothing counts as added');
  routes
    .apiVerb('test [id]', 'try a route on a made-up item; exits 1 unless it would fire', test)
    .option('-f, --file <file>', 'take the route from a file, without saving it')
    .optionsGroup('The item:')
    .option('--project <id>', "its project (default: the route's first)")
    .option('--ref <ref>', 'such as acme/shop#12')
    .option('--author <login>', 'who opened it')
    .option('--title <text>', 'its title')
    .option('--body <text>', 'its description')
    .option('--state <state>', 'its state', 'open')
    .option('--issue-type <type>', "a bead's type, such as epic")
    .option('--label <name>', 'a label that it has (repeatable)', repeated)
    .option('--assignee <login>', 'an assignee (repeatable)', repeated)
    .option('--reviewer <login>', 'a pending reviewer (repeatable)', repeated)
    .option('--base <branch>', "a pull request's base")
    .option('--head <branch>', "a pull request's own branch")
    .option('--draft', 'it is a draft pull request')
    .optionsGroup('Before the change (by default it had nothing, so all it has counts as added):')
    .option('--had-label <name>', 'a label that it had (repeatable)', repeated)
    .option('--had-assignee <login>', 'an assignee that it had (repeatable)', repeated)
    .option('--had-reviewer <login>', 'a reviewer that it had (repeatable)', repeated)
    .addOption(backlog.conflicts(['hadLabel', 'hadAssignee', 'hadReviewer']));
}
