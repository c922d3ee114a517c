import type { Changes, Item } from './item.js';
import { plainLabels } from './item.js';
import { SUMMARY_TAG } from './summary.js';

export interface PromptContext {
  item: Item;
  changes: Changes | null;
  agent: { profile: string; role: string | null };
}

type Value = string | number | string[] | null | undefined;

const VARIABLES = new Map<string, (context: PromptContext) => Value>([
  ['ticket.ref', ({ item }) => item.ref],
  ['ticket.title', ({ item }) => item.title],
  ['ticket.body', ({ item }) => item.body.trim() || '(No description was given.)'],
  ['ticket.url', ({ item }) => item.url],
  ['ticket.state', ({ item }) => item.state],
  ['ticket.labels', ({ item }) => plainLabels(item.labels)],
  ['ticket.assignees', ({ item }) => item.assignees],
  ['project.id', ({ item }) => item.projectId],
  ['repo.slug', ({ item }) => item.repository],
  ['agent.profile', ({ agent }) => agent.profile],
  ['agent.role', ({ agent }) => agent.role],
  ['pr.number', ({ item }) => (item.kind === 'pull_request' ? item.number : null)],
  ['pr.reviewers', ({ item }) => item.reviewers],
  ['pr.baseBranch', ({ item }) => item.baseBranch],
  ['changes.labelsAdded', ({ changes }) => changes?.labelsAdded],
  ['changes.labelsRemoved', ({ changes }) => changes?.labelsRemoved],
  ['changes.assigneesAdded', ({ changes }) => changes?.assigneesAdded],
  ['changes.reviewersAdded', ({ changes }) => changes?.reviewersAdded],
]);

export const PROMPT_VARIABLES: readonly string[] = [...VARIABLES.keys()];

const VARIABLE = /\{\{\s*([\w.-]+)\s*\}\}/g;

const CLOSING_INSTRUCTION = `When you have finished, make the last line of your answer "${SUMMARY_TAG}: " followed by a sentence or two on the result, with no code.`;

export function unknownVariables(template: string): string[] {
  const names = [...template.matchAll(VARIABLE)].map(([, name = '']) => name);
  return [...new Set(names)].filter((name) => !VARIABLES.has(name));
}

/** One pass, so a `{{variable}}` inside an item's text stays text. An unknown variable stays as written. */
export function renderPrompt(template: string, context: PromptContext): string {
  const rendered = template.replace(VARIABLE, (written, name: string) => {
    const read = VARIABLES.get(name);
    return read ? [read(context) ?? ''].flat().join(', ') : written;
  });
  return rendered.includes(SUMMARY_TAG) ? rendered : `${rendered}\n\n${CLOSING_INSTRUCTION}`;
}
