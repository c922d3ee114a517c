import { promptOf } from './catalog/prompts.js';
import { commandArguments } from './comments.js';
import { HOW_TO_VARIABLES, withHowTos } from './how-to.js';
import { plainLabels, type Occurrence } from './item.js';
import type { MatchInput } from './matching/matcher.js';
import { textOf, valueAt } from './payload.js';
import { DEFAULT_APPROVAL_TIMEOUT_SECONDS, type RouteDraft } from './route/route-schema.js';
import { HOW_TO_ASK } from './answer/question.js';
import { SUMMARY_TAG } from './answer/tags.js';

export interface PromptContext extends Omit<MatchInput, 'type'> {
  agent: { profile: string; role: string | null };
}

type Value = string | number | string[] | null | undefined;
type Read = (context: PromptContext, route: RouteDraft) => Value;

const ofType = ({ occurrences = [] }: PromptContext, type: Occurrence['type']) =>
  occurrences.filter((entry) => entry.type === type);

/** A request keeps every comment that was merged into it, so `body` holds them all, each under its author's name. */
function occurrenceVariables(prefix: string, type: Occurrence['type'], label?: string): [string, Read][] {
  const each =
    (field: 'author' | 'url' | 'label'): Read =>
    (context) => [...new Set(ofType(context, type).map((entry) => entry[field]))];
  const bodies: Read = (context) => {
    const entries = ofType(context, type);
    return entries
      .map(({ author, body }) => (entries.length > 1 ? `${author} wrote:\n${body.trim()}` : body.trim()))
      .join('\n\n');
  };
  const named: [string, Read][] = [
    ['body', bodies],
    ['author', each('author')],
    ['url', each('url')],
  ];
  if (label) named.push([label, each('label')]);
  return named.map(([name, read]) => [`${prefix}.${name}`, read]);
}

const argumentsIn =
  (type: Occurrence['type']): Read =>
  (context, { match }) =>
    ofType(context, type).flatMap(({ body }) => (match.command && commandArguments(body, match.command)) || []);

const VARIABLES = new Map<string, Read>([
  ['ticket.ref', ({ item }) => item.ref],
  ['ticket.title', ({ item }) => item.title],
  ['ticket.body', ({ item }) => item.body.trim() || '(No description was given.)'],
  ['ticket.url', ({ item }) => item.url],
  ['ticket.state', ({ item }) => item.state],
  ['ticket.issueType', ({ item }) => item.issueType],
  ['ticket.labels', ({ item }) => plainLabels(item.labels)],
  ['ticket.assignees', ({ item }) => item.assignees],
  ['project.id', ({ item }) => item.projectId],
  ['repo.slug', ({ item }) => item.repository],
  ['agent.profile', ({ agent }) => agent.profile],
  ['agent.role', ({ agent }) => agent.role],
  ['pr.number', ({ item }) => (item.kind === 'pull_request' ? item.number : null)],
  ['pr.reviewers', ({ item }) => item.reviewers],
  ['pr.baseBranch', ({ item }) => item.baseBranch],
  ['pr.headBranch', ({ item }) => item.headBranch],
  ['changes.labelsAdded', ({ changes }) => changes?.labelsAdded],
  ['changes.labelsRemoved', ({ changes }) => changes?.labelsRemoved],
  ['changes.assigneesAdded', ({ changes }) => changes?.assigneesAdded],
  ['changes.reviewersAdded', ({ changes }) => changes?.reviewersAdded],
  ...occurrenceVariables('comment', 'comment'),
  ['comment.args', argumentsIn('comment')],
  ...occurrenceVariables('message', 'message', 'channel').filter(([name]) => name !== 'message.url'),
  ['message.args', argumentsIn('message')],
  ...occurrenceVariables('review', 'pr_review', 'state'),
  ...occurrenceVariables('check', 'check_failed', 'name'),
  ['payload', ({ payload }) => textOf(payload)],
]);

export const PROMPT_VARIABLES: readonly string[] = [...VARIABLES.keys(), ...HOW_TO_VARIABLES];

const VARIABLE = /\{\{\s*([\w.-]+)\s*\}\}/g;
const PAYLOAD_PATH = 'payload.';

/** A template may repeat a large variable any number of times. */
const LONGEST_PROMPT = 2_000_000;

const CLOSING_INSTRUCTION = `When you have finished, make the last line of your answer "${SUMMARY_TAG}: " followed by a sentence or two on the result, with no code.`;

function readerOf(name: string): Read | undefined {
  if (!name.startsWith(PAYLOAD_PATH)) return VARIABLES.get(name);
  return ({ payload }) => textOf(valueAt(payload, name.slice(PAYLOAD_PATH.length)));
}

export function variablesIn(template: string): string[] {
  return [...new Set([...template.matchAll(VARIABLE)].map(([, name = '']) => name))];
}

export const unknownVariables = (template: string) =>
  variablesIn(template).filter((name) => !readerOf(name) && !HOW_TO_VARIABLES.includes(name));

/**
 * One pass, so a `{{variable}}` inside a value stays text. One without a value stays as written.
 * Undefined when the result would be too long.
 */
export function fillVariables(template: string, valueOf: (name: string) => string | undefined): string | undefined {
  let room = LONGEST_PROMPT;
  const filled = template.replace(VARIABLE, (written, name: string) => {
    const value = (room >= 0 ? valueOf(name) : undefined) ?? written;
    room -= value.length;
    return value;
  });
  return room < 0 ? undefined : filled;
}

/** Asks for a summary, unless `written` already mentions the summary tag. */
export const withClosingInstruction = (prompt: string, written = prompt) =>
  written.includes(SUMMARY_TAG) ? prompt : `${prompt}\n\n${CLOSING_INSTRUCTION}`;

/** No summary is asked for a workflow, whose steps each ask for their own, or for a message, whose answer is posted whole. */
export function renderPrompt(route: RouteDraft, context: PromptContext): string | undefined {
  const rendered = fillVariables(withHowTos(promptOf(route.execution), context.item.provider), (name) => {
    const read = readerOf(name);
    return read && [read(context, route) ?? ''].flat().join(', ');
  });
  const needsNoSummary = route.target.workflowId || route.trigger.type === 'message';
  if (rendered === undefined || needsNoSummary || rendered.includes(SUMMARY_TAG)) return rendered;
  return `${withClosingInstruction(rendered)} ${HOW_TO_ASK}`;
}

/** What a run without a route is told to do. It uses its agent's own model, in a new session. */
export function plainExecution(
  prompt: string,
  timeoutSeconds: number,
  approvalTimeoutSeconds = DEFAULT_APPROVAL_TIMEOUT_SECONDS,
) {
  return { prompt, timeoutSeconds, approvalTimeoutSeconds, model: null, sessionId: null };
}
