import { z } from 'zod';
import { ACCOUNT_SOURCES } from '../accounts.js';
import { suggest, type Problem } from '../problems.js';

export interface Placeholder {
  token: string;
  label: string;
  hint: string;
}

const PLACEHOLDERS: readonly Placeholder[] = [
  { token: '<PROJECT_ID>', label: 'Project', hint: 'The id of the project to watch.' },
  { token: '<LABEL>', label: 'Label', hint: 'The label, as the tracker spells it.' },
  { token: '<AGENT_PROFILE>', label: 'Agent', hint: "The agent's profile." },
  { token: '<JUDGE_PROFILE>', label: 'Judge', hint: 'The profile of the agent that judges the work.' },
  ...ACCOUNT_SOURCES.flatMap(({ account }) => [account.id, account.host]).flatMap(({ name, label, placeholder }) =>
    placeholder ? { token: placeholder, label, hint: `The ${name} that the agent declares.` } : [],
  ),
];

const TOKEN = /<[A-Z_]+>/g;

/** The values for a template, by token, with or without its angle brackets. */
export const answersSchema = z.record(z.string(), z.string().max(200));
export type Answers = z.output<typeof answersSchema>;

const tokenOf = (name: string) => (name.startsWith('<') ? name : `<${name}>`);

/** The placeholders whose tokens are still in `route`. */
export function placeholdersIn(route: object): Placeholder[] {
  const text = JSON.stringify(route);
  return PLACEHOLDERS.filter(({ token }) => text.includes(token));
}

/** Fills in one pass, so an answer that looks like a token stays as given. A token with no answer, or a blank one, stays. */
export function fillTemplate<Draft extends object>({ route }: { route: Draft }, answers: Answers): Draft {
  const byToken = new Map(Object.entries(answers).map(([name, answer]) => [tokenOf(name), answer]));
  const answerTo = (token: string) => byToken.get(token)?.trim() || token;
  // Strings are filled after parsing and through a function, so quotes and `$` in an answer have no special meaning.
  return JSON.parse(JSON.stringify(route), (_key, value: unknown) =>
    typeof value === 'string' ? value.replace(TOKEN, answerTo) : value,
  ) as Draft;
}

/** Reports each answer for which the template has no placeholder. */
export function unknownAnswers({ placeholders }: { placeholders: Placeholder[] }, answers: Answers): Problem[] {
  const names = placeholders.map(({ token }) => token.slice(1, -1));
  return Object.keys(answers)
    .filter((name) => !placeholders.some(({ token }) => token === tokenOf(name)))
    .map((name) => ({
      path: [name],
      message: `is not among this template's placeholders: ${names.join(', ')}.${suggest(name, names)}`,
    }));
}
