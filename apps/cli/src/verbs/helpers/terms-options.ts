import { InvalidArgumentError, type Command } from 'commander';
import type { Terms } from '#sdk';
import { repeated, wholeNumber } from './verb.js';

export interface TermsOptions {
  verify?: string[] | true | false;
  reviewer?: string;
  fixAttempts?: number;
  repository?: string;
  push?: boolean;
  pullRequest?: boolean;
  maxCost?: number;
  maxTurns?: number;
  allowTool?: string[];
  denyTool?: string[];
  expectModel?: string;
}

const checkList = (typed: string) => typed.split(/[\s,]+/).filter(Boolean);

function dollars(typed: string): number {
  if (Number(typed) > 0) return Number(typed);
  throw new InvalidArgumentError('It must be a number of dollars.');
}

export const withTerms = (verb: Command) =>
  verb
    .option('--verify [checks]', 'check the work: auto (the default), diff, gates, gate:NAME, pull-request…', checkList)
    .option('--reviewer <profile>', 'have this agent review the work')
    .option('--fix-attempts <count>', 'how often failed work goes back (2 at first)', wholeNumber(0, 10))
    .option('--repository <name>', "work in this repository of the runner's config")
    .option('--push', "push the lane's branch once its checks pass")
    .option('--pull-request', 'push it, and open a pull request')
    .option('--max-cost <dollars>', 'stop a run past this cost', dollars)
    .option('--max-turns <count>', 'stop a run past this many turns', wholeNumber(1, 100_000))
    .option('--allow-tool <name>', 'allow only this tool; may be repeated', repeated)
    .option('--deny-tool <name>', 'deny this tool; may be repeated', repeated)
    .option('--expect-model <name>', 'fail a run on any other model');

/** `earlier` with the fields that are given. Undefined when none is. */
function overlaid<Fields extends object>(earlier: Fields | undefined, fields: Fields): Fields | undefined {
  const given = Object.entries(fields).filter(([, value]) => value !== undefined);
  return given.length ? ({ ...earlier, ...Object.fromEntries(given) } as Fields) : undefined;
}

/** Undefined when no flag is given. */
export function termsIn(options: TermsOptions, earlier?: Terms): Terms | undefined {
  const { verify, reviewer, fixAttempts, repository, push, pullRequest, maxTurns } = options;
  return overlaid<Terms>(earlier, {
    ...{ verify: verify === true ? ['auto'] : verify === false ? [] : verify, reviewer, fixAttempts },
    lane: overlaid(earlier?.lane, { repository, push, pullRequest }),
    contract: overlaid(earlier?.contract, {
      ...{ maxCostUsd: options.maxCost, maxTurns, expectedModel: options.expectModel },
      ...{ allowedTools: options.allowTool, deniedTools: options.denyTool },
    }),
  });
}
