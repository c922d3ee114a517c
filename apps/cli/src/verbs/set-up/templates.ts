import { InvalidArgumentError, type Command } from 'commander';
import type { PlaceholderDto, RouteInput, RouteTemplateDto } from '#sdk';
import { clientVerb, withSession, type Session } from '../helpers/verb.js';

type Answers = Record<string, string>;

const nameOf = ({ token }: PlaceholderDto) => token.slice(1, -1);
const setFlag = (placeholder: PlaceholderDto) => `--set ${nameOf(placeholder)}=…`;

/** Collects the repeated `--set NAME=VALUE`. */
export function answer(typed: string, earlier: Answers = {}): Answers {
  const [, name, value] = /^([^=]+)=(.*)$/s.exec(typed) ?? [];
  if (!name) throw new InvalidArgumentError('It must be NAME=VALUE, such as LABEL=triage.');
  return { ...earlier, [name.toUpperCase()]: value ?? '' };
}

async function findTemplate({ api }: Session, id: string): Promise<RouteTemplateDto> {
  const { templates } = await api.listRouteTemplates();
  const template = templates.find((candidate) => candidate.id === id);
  if (template) return template;
  throw new Error(`There is no template "${id}". Choose from ${templates.map((known) => known.id).join(', ')}.`);
}

/** The filled route, with the id that a file would give it, so that adding it again replaces it. */
export async function routeFromTemplate(session: Session, id: string, values: Answers = {}): Promise<RouteInput> {
  await findTemplate(session, id);
  const { route, unanswered } = await session.api.fillRouteTemplate({ path: { id }, body: { values } });
  if (unanswered.length) {
    throw new Error(unanswered.map((missing) => `The template needs ${setFlag(missing)}  ${missing.hint}`).join('\n'));
  }
  const { idFromName } = await import('#rules');
  return { id: idFromName('rt', route.name), ...route };
}

async function list({ api, out, spell }: Session): Promise<void> {
  const catalog = await api.listRouteTemplates();
  out.result(catalog, () => [
    out.table(
      catalog.templates,
      [
        ['template', (template) => template.id],
        ['trigger', (template) => template.route.trigger.type],
      ],
      (template) => template.summary,
    ),
    `See one with: ${spell('templates ID')}`,
  ]);
}

async function show(session: Session, id: string): Promise<void> {
  const [template, { toYaml }] = await Promise.all([
    findTemplate(session, id),
    import('../../config/export-routes.js'),
  ]);
  const { name, description, placeholders, route } = template;
  const comments = [
    `${name}. ${description}`,
    ...placeholders.map(({ token, hint }) => `${token}: ${hint}`),
    session.spell(`routes add --template ${id} ${placeholders.map(setFlag).join(' ')}`),
  ];
  session.out.result({ template }, () => `${comments.map((line) => `# ${line}\n`).join('')}${toYaml([route])}`);
}

export function templatesVerb(program: Command): void {
  clientVerb(program, 'templates [id]', 'list the route templates, or print one').action(
    withSession((session: Session, id: string | undefined) => (id ? show(session, id) : list(session))),
  );
}
