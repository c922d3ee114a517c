import { InvalidArgumentError } from 'commander';
import type { CardCreateDto, CardDto } from '#sdk';
import { COLUMNS } from '../plan/card-text.js';
import { withTerms, type TermsOptions } from './terms-options.js';
import { positiveNumberOf, wholeNumber, type Verb } from './verb.js';

export interface CardOptions extends TermsOptions {
  body?: string;
  agent?: string;
  runner?: string;
  nobody?: boolean;
  label?: string[];
  parent?: number[];
  every?: number;
  maxRuns?: number;
  timeout?: number;
}

export function columnNamed(typed: string): CardDto['column'] {
  const column = COLUMNS.find((known) => known === typed.trim().toLowerCase());
  if (!column) throw new InvalidArgumentError(`It must be one of ${COLUMNS.join(', ')}.`);
  return column;
}

const entriesOf = (typed: string) => typed.split(',').flatMap((entry) => entry.trim() || []);

export const labelList = (typed: string, earlier: string[] = []) => [...earlier, ...entriesOf(typed)];

function cardNumber(typed: string): number {
  const digits = /^(?:(?:board)?#)?([1-9]\d{0,8})$/i.exec(typed)?.[1];
  if (!digits)
    throw new InvalidArgumentError(`“${typed}” names no card. Write 12, #12 or board#12, with commas between.`);
  return Number(digits);
}

export const cardList = (typed: string, earlier: number[] = []) => [...earlier, ...entriesOf(typed).map(cardNumber)];

export const withAssignee = (verb: Verb) =>
  verb
    .option('--agent <profile>', 'give it to this agent')
    .option('--runner <name>', "give it to whichever of this runner's agents is free first")
    .option('--nobody', 'give it to nobody');

export const withCardFields = (verb: Verb) =>
  withTerms(withAssignee(verb))
    .option('--body <text>', 'the details, in Markdown; - is stdin')
    .option('--label <names>', 'put these labels on; may be repeated', labelList)
    .option('--parent <cards>', 'block it until these cards are done; may be repeated', cardList)
    .option('--every <minutes>', 'make it a standing card, run only on this schedule', positiveNumberOf('minutes'))
    .option('--max-runs <count>', 'with --every, how many runs the schedule ends after', wholeNumber(1, 1000))
    .option('--timeout <seconds>', 'how long a run may take (1800 at first)', wholeNumber(1, 1_728_000));

/** Returns undefined if none of the three flags is given. */
export function assigneeIn({ agent, runner, nobody }: CardOptions): CardCreateDto['assignee'] {
  const given = [agent, runner, nobody].filter((flag) => flag !== undefined);
  if (given.length > 1) throw new Error('Give only one of --agent, --runner and --nobody.');
  return nobody ? null : given.length ? { agent, runner } : undefined;
}

export function scheduleIn({ every, maxRuns }: CardOptions): CardCreateDto['standing'] {
  if (every && maxRuns) return { everyMinutes: every, maxRuns };
  if (every || maxRuns) throw new Error('A standing card needs both --every and --max-runs.');
  return undefined;
}
