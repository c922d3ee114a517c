import { Option } from 'commander';
import { sourcesWith, type AccountIdField } from '#descriptions';
import type { OneRouteDto, Route, RouteInput } from '#sdk';
import { projectsInBrief } from '#wording';
import { waitForRequest } from '../helpers/request-wait.js';
import { templateValues, type Session, type Verb } from '../helpers/verb.js';
import { noteHeld, noteParked } from '../look/queue.js';
import { routeTestVerb } from './route-test.js';
import { routeFromTemplate } from './templates.js';

const ACCOUNT_FIELDS = sourcesWith('account').map(({ account }) => account.id.name as AccountIdField);

function warn({ out }: Session, { route, warnings }: OneRouteDto): void {
  for (const { path, message } of warnings) out.note(`Warning: route ${route.id}: ${path}: ${message}`);
}

/** Drops `managedBy`, which the API does not accept in a request body. */
const definitionOf = ({ managedBy, ...definition }: Route) => definition;

async function list({ api, out, commandLine }: Session): Promise<void> {
  const page = await api.listRoutes();
  out.result(page, () => [
    out.table(page.routes, [
      ['route', (route) => route.id],
      ['name', (route) => route.name, 'clip'],
      ['trigger', (route) => `${projectsInBrief(route)} ${route.trigger.type}`],
      [
        'agent',
        ({ target: { agentRef, workflowId } }) =>
          workflowId
            ? `workflow:${workflowId}`
            : (agentRef.profile ?? `@${ACCOUNT_FIELDS.map((field) => agentRef[field]).find(Boolean)}`),
      ],
      ['priority', (route) => route.priority],
      ['state', (route) => (route.enabled ? 'on' : 'off')],
      ['set by', (route) => route.managedBy ?? 'api'],
    ]) ||
      `No routes yet, so nothing starts by itself. Add one to the config file, or see: ${commandLine('routes add --help')}`,
  ]);
}

async function show(session: Session, routeId: string): Promise<void> {
  const [found, { stringify }] = await Promise.all([session.api.getRoute({ path: { id: routeId } }), import('yaml')]);
  const { id, name, priority, enabled, trigger, match, target, execution, ...rest } = definitionOf(found.route);
  const owner = found.route.managedBy ? ', set by the config file' : '';
  const inReadingOrder = { id, name, priority, enabled, trigger, match, target, execution, ...rest };
  session.out.result(found, () => `# Version ${found.version}${owner}\n${stringify(inReadingOrder)}`);
  warn(session, found);
}

interface AddOptions {
  file?: string;
  template?: string;
  set?: Record<string, string>;
  id?: string;
}

async function routesToAdd(session: Session, { file, template, set, id }: AddOptions): Promise<RouteInput[]> {
  if (template) return [{ ...(await routeFromTemplate(session, template, set)), ...(id !== undefined && { id }) }];
  if (!file) throw new Error(`Give --file, or --template with one from: ${session.commandLine('templates')}`);
  return (await import('../../config/read-file.js')).readRouteFile(file);
}

async function add(session: Session, options: AddOptions): Promise<void> {
  const { api, out } = session;
  const routes = await routesToAdd(session, options);
  const saved: OneRouteDto[] = [];
  try {
    for (const body of routes) saved.push(await api.saveRoute({ body }));
  } finally {
    // This is printed after a refusal too, since the routes that were saved before it are in force.
    const lines = saved.map(({ route, version }) => `Saved route ${route.id} (${route.name}), version ${version}.`);
    if (saved.length) out.result({ saved }, () => lines.join('\n'));
    saved.forEach((one) => warn(session, one));
  }
  await noteHeld(session);
}

const setEnabled = (enabled: boolean) => async (session: Session, id: string) => {
  const { api, out } = session;
  const { route, version } = await api.getRoute({ path: { id } });
  const saved = await api.replaceRoute({
    path: { id },
    query: { version },
    body: { ...definitionOf(route), enabled },
  });
  out.result(saved, () => `Route ${id} is ${enabled ? 'enabled' : 'disabled'}.`);
  if (!enabled) await noteParked(session);
};

async function remove(session: Session, id: string): Promise<void> {
  const { api, out } = session;
  // The API deletes what does not exist without complaint, which would hide a typo.
  await api.getRoute({ path: { id } });
  out.result(await api.deleteRoute({ path: { id } }), () => `Removed route ${id}.`);
  await noteParked(session);
}

async function run(session: Session, id: string, ref: string, { wait }: { wait?: boolean }): Promise<void> {
  const { api, out, commandLine } = session;
  const answer = await api.runRoute({ path: { id }, body: { ref } });
  if (wait) return waitForRequest(session, answer.queued, ({ output }) => output ?? '');
  const { request } = await api.getRequest({ path: { id: answer.queued } });
  out.result(answer, () =>
    request.runId
      ? `Started run ${request.runId}.`
      : `Request ${request.id} is ${request.status}: ${request.reason}. See: ${commandLine('queue')}`,
  );
}

export function routesVerbs(program: Verb): void {
  const routes = program.group('routes', 'list, change and try the rules that start agents');
  routes.apiVerb('list', 'list the routes, in selection order (the default)', list, true);
  routes.apiVerb('show <id>', 'print a route as YAML that "add" takes back', show);
  routes
    .apiVerb('add', 'save routes from a file or a template, replacing those with the same id', add)
    .addOption(
      new Option('-f, --file <file>', 'one route or a list, as YAML or JSON; - is stdin').conflicts([
        'template',
        'set',
        'id',
      ]),
    )
    .option('--template <id>', 'one of those that "templates" lists')
    .option('--set <NAME=VALUE>', "fill in one of the template's tokens (repeatable)", templateValues)
    .option('--id <id>', "the id of the template's route (default: made from its name)");
  routes.apiVerb('export', 'print every route as a file that "apply" takes back', async (session: Session) =>
    (await import('../../config/export-routes.js')).exportRoutes(session),
  );
  routes.apiVerb('enable <id>', 'switch a route on', setEnabled(true));
  routes.apiVerb('disable <id>', 'switch a route off, and park its waiting requests', setEnabled(false));
  routes.apiVerb('remove <id>', 'delete a route, and park its waiting requests', remove);
  routes
    .apiVerb('run <id> <ref>', 'run a route on an item, also if it has run there before', run)
    .option('--wait', 'wait for the run to end, and print its answer');
  routeTestVerb(routes);
}
