import { descriptionOf } from '#descriptions';
import {
  ACCOUNT_SOURCES,
  fillTemplate,
  formatProblem,
  idFromName,
  parseFileRoute,
  promptOf,
  ROUTE_TEMPLATES,
  suggest,
  unknownAnswers,
  withHowTos,
  type Placeholder,
  type Route,
  type RouteTemplate,
} from '#rules';
import { promptProblem, type AgentConfig } from '#runner/executors';
import { withVariablesEscaped } from './config-draft.js';
import { accountsIn } from './logins.js';
import { allowPushes } from './repository.js';
import type { Checkout, Setup } from './setup.js';

const NONE = 'none';

/** This template is safe to suggest: it starts nothing for existing issues, and writes no code. */
const SUGGESTED = 'ticket-label-added-triage';

const nameOf = ({ token }: Placeholder) => token.slice(1, -1);

/** The answers that the config allows, or undefined if any text will do. A server's config does not list its agents. */
function choicesFor({ draft, mode }: Setup, { route }: RouteTemplate, name: string): string[] | undefined {
  const texts = (values: unknown[]) => [...new Set(values.filter((value) => typeof value === 'string'))];
  if (name === 'PROJECT_ID') {
    const { provider: wanted, type } = route.trigger;
    const fits = (provider: unknown) => {
      const source = descriptionOf(provider);
      return wanted ? provider === wanted : !!source?.api && (type === 'message' || source.triggers.includes(type));
    };
    return texts(draft.entries('projects').map(({ id, provider }) => fits(provider) && id));
  }
  if (mode === 'server') return undefined;
  const agents = draft.entries('agents');
  if (name === 'AGENT_PROFILE') return texts(agents.map(({ profile }) => profile));
  for (const { provider, account } of ACCOUNT_SOURCES) {
    const part = (['id', 'host'] as const).find((one) => account[one].placeholder === `<${name}>`);
    if (part) return texts(agents.flatMap(accountsIn).map((one) => one.provider === provider && one[part]));
  }
  return undefined;
}

async function chooseTemplate(setup: Setup): Promise<RouteTemplate | undefined> {
  const { options, dialogue, draft } = setup;
  if (options.template) {
    const named = ROUTE_TEMPLATES.find(({ id }) => id === options.template);
    if (named) return named;
    dialogue.refuse(
      `There is no template "${options.template}". Choose from ${ROUTE_TEMPLATES.map(({ id }) => id).join(', ')}.`,
    );
  }
  const fitting = ROUTE_TEMPLATES.filter((template) =>
    template.placeholders.every((placeholder) => choicesFor(setup, template, nameOf(placeholder))?.length !== 0),
  );
  if (!dialogue.canAsk || !fitting.length) return undefined;
  const isFirst = !draft.entries('routes').length;
  const choices = [
    ...fitting.map(({ id, name, summary }) => ({ value: id, label: name, hint: summary })),
    { value: NONE, label: 'Not now' },
  ];
  const chosen = await dialogue.choose(
    `Add ${isFirst ? 'a first' : 'another'} route?`,
    choices,
    isFirst ? SUGGESTED : NONE,
  );
  return fitting.find(({ id }) => id === chosen);
}

async function ask(setup: Setup, template: RouteTemplate, placeholder: Placeholder): Promise<string> {
  const { options, dialogue } = setup;
  const name = nameOf(placeholder);
  const allowed = choicesFor(setup, template, name);
  const choices = allowed ?? [];
  const [first = ''] = choices;
  const given = options.set?.[name]?.trim() || (choices.length === 1 && first);
  if (given && name === 'AGENT_PROFILE' && setup.leftOut.has(given)) {
    dialogue.refuse(
      `The route would never run: its agent, ${given}, is not in the config. Mend what is said of it above.`,
    );
  } else if (given) {
    // This is only a warning, since another runner may offer the agent, or the API may have made the project.
    if (allowed && !allowed.includes(given))
      dialogue.warn(
        `The config has nothing that fits ${name}=${given}, so the route may never run.${suggest(given, allowed)}`,
      );
    return given;
  }
  if (!dialogue.canAsk)
    dialogue.refuse(
      `The template needs --set ${name}=…  ${choices.length ? `One of ${choices.join(', ')}.` : placeholder.hint}`,
    );
  if (first)
    return dialogue.choose(
      placeholder.label,
      choices.map((value) => ({ value })),
      first,
    );
  const initial = name === 'LABEL' && template.id === SUGGESTED ? 'triage' : undefined;
  return (await dialogue.text(placeholder.hint, { initial })) || ask(setup, template, placeholder);
}

export async function addRoute(setup: Setup, checkout: Checkout | undefined): Promise<Route | undefined> {
  const { options, dialogue, draft } = setup;
  const template = await chooseTemplate(setup);
  if (!template) return undefined;
  for (const stray of unknownAnswers(template, options.set ?? {})) dialogue.refuse(`--set ${formatProblem(stray)}`);
  const answers: Record<string, string> = {};
  for (const placeholder of template.placeholders) answers[placeholder.token] = await ask(setup, template, placeholder);

  const filled = fillTemplate(template, answers);
  const parsed = parseFileRoute(filled);
  if (!parsed.ok) return void dialogue.refuse(parsed.problems.map(formatProblem).join('\n'));
  // The id is written to the file, so that the route keeps its claims when it is renamed.
  const { id, name } = parsed.value;
  const isThere = draft
    .entries('routes')
    .some((route) => route.name === name || (route.id ?? idFromName('rt', String(route.name))) === id);
  if (isThere) return void dialogue.say(`The route "${name}" is there already.`);
  draft.add('routes', withVariablesEscaped({ id, ...filled }));
  dialogue.say(`Added the route "${name}". ${template.description}`);
  const { trigger, target, execution } = parsed.value;
  const provider = draft.entries('projects').find((project) => project.id === trigger.projectId)?.provider;
  const agent = draft.entries('agents').find(({ profile }) => profile === target.agentRef?.profile);
  const lack = agent && promptProblem(agent as AgentConfig, withHowTos(promptOf(execution), provider), setup.isolation);
  if (lack) dialogue.warn(`${lack.problem} ${lack.fix}`);
  const worksThere = checkout && [agent?.repositories].flat().includes(checkout.name);
  if (worksThere && (execution.lane?.push || execution.lane?.pullRequest)) allowPushes(setup, checkout);
  return parsed.value;
}
