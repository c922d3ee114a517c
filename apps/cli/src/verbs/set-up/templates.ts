import type { RouteInput } from '#sdk';
import type { Session, Verb } from '../helpers/verb.js';

export const setFlag = ({ token }: { token: string }) => `--set ${token.slice(1, -1)}=…`;

export function templateIn<Template extends { id: string }>({ templates }: { templates: Template[] }, id: string) {
  const template = templates.find((candidate) => candidate.id === id);
  if (template) return template;
  throw new Error(`There is no template "${id}". Choose from ${templates.map((known) => known.id).join(', ')}.`);
}

/** The filled route, with the id that a file would give it, so that adding it again replaces it. */
export async function routeFromTemplate(session: Session, id: string, values = {}): Promise<RouteInput> {
  templateIn(await session.api.listRouteTemplates(), id);
  const { route, unanswered } = await session.api.fillRouteTemplate({ path: { id }, body: { values } });
  if (unanswered.length) {
    throw new Error(unanswered.map((missing) => `The template needs ${setFlag(missing)}  ${missing.hint}`).join('\n'));
  }
  const { idFromName } = await import('#rules');
  return { id: idFromName('rt', route.name), ...route };
}

async function list({ api, out, commandLine }: Session): Promise<void> {
  const [catalog, { templates: prompts }] = await Promise.all([api.listRouteTemplates(), api.listPromptTemplates()]);
  out.result({ ...catalog, prompts }, () => [
    out.table(
      catalog.templates,
      [
        ['template', (template) => template.id],
        ['trigger', (template) => template.route.trigger.type],
      ],
      (template) => template.summary,
    ),
    'A route can name one of these prompts in execution.promptTemplate:',
    out.table(prompts, [['prompt', (prompt) => prompt.id]], (prompt) => prompt.description),
    `See one with: ${commandLine('templates ID')}`,
  ]);
}

async function show(session: Session, id: string): Promise<void> {
  const prompt = (await session.api.listPromptTemplates()).templates.find((candidate) => candidate.id === id);
  if (prompt) return session.out.result({ prompt }, () => prompt.prompt);
  const template = templateIn(await session.api.listRouteTemplates(), id);
  const { toYaml } = await import('../../config/export-routes.js');
  const { name, description, placeholders, route } = template;
  const comments = [
    `${name}. ${description}`,
    ...placeholders.map(({ token, hint }) => `${token}: ${hint}`),
    session.commandLine(`routes add --template ${id} ${placeholders.map(setFlag).join(' ')}`),
  ];
  session.out.result({ template }, () => `${comments.map((line) => `# ${line}\n`).join('')}${toYaml([route])}`);
}

export function templatesVerb(program: Verb): void {
  program.apiVerb(
    'templates [id]',
    'list the templates of routes and prompts, or print one',
    (session: Session, id: string | undefined) => (id ? show(session, id) : list(session)),
  );
}
