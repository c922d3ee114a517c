import type { Terms } from '#sdk';
import { positiveNumberOf, repeated, wholeNumber, type Verb } from './verb.js';

export interface TermsOptions {
  verify?: string[] | true | false;
  reviewer?: string;
  fixAttempts?: number;
  repository?: string;
  push?: boolean;
  pullRequest?: boolean;
  prDraft?: boolean;
  prLabel?: string[];
  prReviewer?: string[];
  maxCost?: number;
  maxTurns?: number;
  allowTool?: string[];
  denyTool?: string[];
  expectModel?: string;
}

const checkList = (typed: string) => typed.split(/[\s,]+/).filter(Boolean);

export const withTerms = (verb: Verb) =>
  verb
    .option('--verify [checks]', 'check the work: auto (the default), diff, gates, gate:NAME, pull-request…', checkList)
    .option('--reviewer <profile>', 'have this agent review the work')
    .option('--fix-attempts <count>', 'how often failed work goes back (2 at first)', wholeNumber(0, 10))
    .option('--repository <name>', "work in this repository of the runner's config")
    .option('--push', "push the lane's branch once its checks pass")
    .option('--pull-request', 'push it, and open a pull request')
    .option('--pr-draft', 'open that pull request as a draft')
    .option('--pr-label <name>', 'put this label on it; may be repeated', repeated)
    .option('--pr-reviewer <login>', "request this person's review of it; may be repeated", repeated)
    .option('--max-cost <dollars>', 'stop a run past this cost', positiveNumberOf('dollars'))
    .option('--max-turns <count>', 'stop a run past this many turns', wholeNumber(1, 100_000))
    .option('--allow-tool <name>', 'allow only this tool; may be repeated', repeated)
    .option('--deny-tool <name>', 'deny this tool; may be repeated', repeated)
    .option('--expect-model <name>', 'fail a run on any other model');

/** Lays the defined fields over `earlier`. Returns undefined if no field is defined. */
function withGivenFields<Fields extends object>(earlier: Fields | undefined, fields: Fields): Fields | undefined {
  const given = Object.entries(fields).filter(([, value]) => value !== undefined);
  return given.length ? ({ ...earlier, ...Object.fromEntries(given) } as Fields) : undefined;
}

/** A setting of the pull request asks for one, and `--pull-request` keeps the earlier settings. */
function pullRequestIn({ pullRequest, prDraft, prLabel, prReviewer }: TermsOptions, earlier?: Terms) {
  const before = earlier?.lane?.pullRequest;
  const settings = typeof before === 'object' ? before : undefined;
  const given = withGivenFields(settings, { draft: prDraft, labels: prLabel, reviewers: prReviewer });
  return given ?? (pullRequest && (settings ?? true));
}

/** Returns undefined if no flag is given. */
export function termsIn(options: TermsOptions, earlier?: Terms): Terms | undefined {
  const { verify, reviewer, fixAttempts, repository, push, maxTurns } = options;
  return withGivenFields<Terms>(earlier, {
    verify: verify === true ? ['auto'] : verify === false ? [] : verify,
    reviewer,
    fixAttempts,
    lane: withGivenFields(earlier?.lane, { repository, push, pullRequest: pullRequestIn(options, earlier) }),
    contract: withGivenFields(earlier?.contract, {
      maxCostUsd: options.maxCost,
      maxTurns,
      expectedModel: options.expectModel,
      allowedTools: options.allowTool,
      deniedTools: options.denyTool,
    }),
  });
}
