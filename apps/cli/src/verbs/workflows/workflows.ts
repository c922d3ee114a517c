import type { WorkflowDto, WorkflowInput, WorkflowTemplateDto } from '#sdk';
import { templateValues, type Session, type Verb } from '../helpers/verb.js';
import { setFlag, templateIn } from '../set-up/templates.js';
import { workflowRunVerbs } from './workflow-runs.js';

const stateOf = ({ paused, definition }: WorkflowDto) => (paused ? 'paused' : definition.enabled ? 'on' : 'disabled');

function triggerOf(out: Session['out'], { definition: { trigger }, nextRunAt, isBehind }: WorkflowDto): string {
  if (trigger.type !== 'schedule') return trigger.type === 'event' ? `on ${trigger.event}` : 'manual';
  const next = isBehind
    ? ', behind an earlier run'
    : nextRunAt
      ? `, next in ${out.duration(new Date().toISOString(), nextRunAt)}`
      : '';
  return `every ${trigger.everyMinutes} min${next}`;
}

async function list({ api, out, commandLine }: Session): Promise<void> {
  const page = await api.listWorkflows();
  out.result(page, () => [
    out.table(page.workflows, [
      ['workflow', (workflow) => workflow.id],
      ['version', (workflow) => workflow.version],
      ['state', stateOf],
      ['trigger', (workflow) => triggerOf(out, workflow)],
      ['steps', ({ definition }) => definition.steps.map(({ name }) => name).join(' > '), 'clip'],
    ]) || `No workflows yet. Start from one of: ${commandLine('workflow templates')}`,
  ]);
}

async function show({ api, out }: Session, id: string): Promise<void> {
  const found = await api.getWorkflow({ path: { id } });
  const { toYaml } = await import('../../config/export-routes.js');
  out.result(found, () => toYaml(found.workflow.definition));
  for (const { path, message } of found.warnings) out.note(`Warning: ${path}: ${message}`);
}

const flagsOf = ({ placeholders }: WorkflowTemplateDto) => placeholders.map(setFlag).join(' ');

async function templates({ api, out, commandLine }: Session): Promise<void> {
  const catalog = await api.listWorkflowTemplates();
  out.result(catalog, () =>
    catalog.templates.map(
      (template) =>
        `${template.summary}\n  ${commandLine(`workflow add --template ${template.id} ${flagsOf(template)}`)}`,
    ),
  );
}

async function fromTemplate({ api }: Session, id: string, answers: Record<string, string> = {}) {
  // With a plain `await import` here, the bundler finds a cycle among its chunks and stops merging them.
  const [catalog, { fillTemplate, formatProblem, placeholdersIn, unknownAnswers }] = await Promise.all([
    api.listWorkflowTemplates(),
    import('#rules'),
  ]);
  const template = templateIn(catalog, id);
  const strays = unknownAnswers(template, answers);
  if (strays.length) throw new Error(strays.map(formatProblem).join('\n'));
  const workflow = fillTemplate({ route: template.workflow }, answers);
  if (placeholdersIn(workflow).length) throw new Error(`The template needs ${flagsOf(template)}`);
  return workflow;
}

async function add(
  session: Session,
  file: string | undefined,
  options: { template?: string; set?: Record<string, string> },
) {
  const { api, out, commandLine } = session;
  if (!file === !options.template) throw new Error('Give a file, or --template.');
  const bodies: WorkflowInput[] = file
    ? await (await import('../../config/read-file.js')).readWorkflowFile(file)
    : [await fromTemplate(session, options.template ?? '', options.set)];
  const saved = await api.applyConfig({ body: { workflows: bodies } });
  const ids = [...saved.added, ...saved.changed, ...saved.unchanged].map(({ id }) => id);
  out.result(
    saved,
    () => `Saved ${ids.join(', ')}. Start it with: ${commandLine(`workflow run ${ids[0]} --input "…"`)}`,
  );
  for (const { path, message } of saved.warnings) out.note(`Warning: ${path}: ${message}`);
}

async function remove({ api, out }: Session, id: string): Promise<void> {
  // The API deletes what does not exist without complaint, which would hide a typo.
  await api.getWorkflow({ path: { id } });
  out.result(await api.deleteWorkflow({ path: { id } }), () => `Removed ${id}. Its runs in flight go on.`);
}

const pauseOrResume =
  (verb: 'pause' | 'resume') =>
  async ({ api, out }: Session, id: string) => {
    const changed = await api[`${verb}Workflow`]({ path: { id } });
    out.result(changed, () => `${id} is ${stateOf(changed.workflow)}.`);
  };

export function workflowVerbs(program: Verb): void {
  const workflow = program.group('workflow', 'define and run work of several steps').alias('workflows');
  workflow.apiVerb('list', 'list the workflows (the default)', list, true);
  workflow.apiVerb('show <id>', 'print a workflow as YAML', show);
  workflow.apiVerb('templates', 'list the ready workflows', templates);
  workflow
    .apiVerb('add [file]', 'save the workflow in a YAML file, or one made from a template', add)
    .option('--template <id>', 'a ready workflow')
    .option('--set <NAME=VALUE>', "one of the template's placeholders; may be repeated", templateValues);
  workflow.apiVerb('pause <id>', 'let nothing start it', pauseOrResume('pause'));
  workflow.apiVerb('resume <id>', 'lift its pause', pauseOrResume('resume'));
  workflow.apiVerb('remove <id>', 'delete a workflow', remove);
  workflowRunVerbs(workflow);
}
