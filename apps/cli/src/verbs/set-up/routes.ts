import { Option, type Command } from 'commander';
import type { OneRouteDto, Route, RouteInput } from '#sdk';
import { noteParked } from '../helpers/parked-note.js';
import { clientVerb, verbGroup, withSession, type Session } from '../helpers/verb.js';
import { routeRunVerb } from './route-run.js';
import { routeTestVerb } from './route-test.js';
import { answer, routeFromTemplate } from './templates.js';

function warn({ out }: Session, { route, warnings }: OneRouteDto): void {
  for (const { path, message } of warnings) out.note(`Warning: route ${route.id}: ${path}: ${message}`);
}

/** A request body has no place for the owner. */
const definitionOf = ({ managedBy, ...definition }: Route) => definition;

async function list({ api, out, spell }: Session): Promise<void> {
  const page = await api.listRoutes();
  out.result(
    page,
    () =>
      out.table(page.routes, [
        ['route', (route) => route.id],
        ['name', (route) => route.name, 'clip'],
        ['trigger', ({ trigger }) => `${trigger.projectId} ${trigger.type}`],
        [
          'agent',
          ({ target: { agentRef, workflowId } }) =>
            workflowId
              ? `workflow:${workflowId}`
              : (agentRef.profile ?? `@${agentRef.githubLogin ?? agentRef.linearUserId}`),
        ],
        ['priority', (route) => route.priority],
        ['state', (route) => (route.enabled ? 'on' : 'off')],
        ['set by', (route) => route.managedBy ?? 'api'],
      ]) ||
      `No routes yet, so nothing starts by itself. Add one to the config file, or see: ${spell('routes add --help')}`,
  );
}

async function show(session: Session, id: string): Promise<void> {
  const [found, { stringify }] = await Promise.all([session.api.getRoute({ path: { id } }), import('yaml')]);
  const { name, priority, enabled, trigger, match, target, execution, ...rest } = definitionOf(found.route);
  const owner = found.route.managedBy ? ', set by the config file' : '';
  const inReadingOrder = { ...{ id, name, priority, enabled, trigger, match, target, execution }, ...rest };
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
  if (!file) throw new Error(`Give --file, or --template with one from: ${session.spell('templates')}`);
  return (await import('../../config/list-file.js')).readRouteFile(file);
}

async function add(session: Session, options: AddOptions): Promise<void> {
  const { api, out, spell } = session;
  const routes = await routesToAdd(session, options);
  const saved: OneRouteDto[] = [];
  try {
    for (const body of routes) saved.push(await api.saveRoute({ body }));
  } finally {
    // Also after a refusal, since the routes before it are in force.
    const lines = saved.map(({ route, version }) => `Saved route ${route.id} (${route.name}), version ${version}.`);
    if (saved.length) out.result({ saved }, () => lines.join('\n'));
    saved.forEach((one) => warn(session, one));
  }
  const { held } = await api.listQueue({ query: { limit: 1 } });
  if (held) out.note(`Held requests, which wait for a person: ${held}. See: ${spell('queue')}`);
}

const setEnabled = (enabled: boolean) =>
  withSession(async (session: Session, id: string) => {
    const { api, out } = session;
    const { route, version } = await api.getRoute({ path: { id } });
    const saved = await api.replaceRoute({
      path: { id },
      query: { version },
      body: { ...definitionOf(route), enabled },
    });
    out.result(saved, () => `Route ${id} is ${enabled ? 'enabled' : 'disabled'}.`);
    if (!enabled) await noteParked(session);
  });

async function remove(session: Session, id: string): Promise<void> {
  const { api, out } = session;
  // The API deletes what does not exist without complaint, which would hide a typo.
  await api.getRoute({ path: { id } });
  out.result(await api.deleteRoute({ path: { id } }), () => `Removed route ${id}.`);
  await noteParked(session);
}

export function routesVerbs(program: Command): void {
  const routes = verbGroup(program, 'routes', 'list, change and try the rules that start agents');
  clientVerb(routes, 'list', 'list the routes, in selection order (the default)', true).action(withSession(list));
  clientVerb(routes, 'show <id>', 'print a route as YAML that "add" takes back').action(withSession(show));
  clientVerb(routes, 'add', 'save routes from a file or a template, replacing those with the same id')
    .addOption(
      new Option('-f, --file <file>', 'one route or a list, as YAML or JSON; - is stdin').conflicts([
        'template',
        'set',
        'id',
      ]),
    )
    .option('--template <id>', 'one of those that "templates" lists')
    .option('--set <NAME=VALUE>', "fill in one of the template's tokens (repeatable)", answer)
    .option('--id <id>', "the id of the template's route (default: made from its name)")
    .action(withSession(add));
  clientVerb(routes, 'export', 'print every route as a file that "apply" takes back').action(
    withSession(async (session: Session) => (await import('../../config/export-routes.js')).exportRoutes(session)),
  );
  clientVerb(routes, 'enable <id>', 'switch a route on').action(setEnabled(true));
  clientVerb(routes, 'disable <id>', 'switch a route off, and park its waiting requests').action(setEnabled(false));
  clientVerb(routes, 'remove <id>', 'delete a route, and park its waiting requests').action(withSession(remove));
  routeRunVerb(routes);
  routeTestVerb(routes);
}
