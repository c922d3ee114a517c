import { Injectable } from '@nestjs/common';
import { Database, sql } from '#platform/database';
import { DEFAULT_BUDGETS, type BudgetSpec, type DailyCaps } from '#rules';
import { counted } from '#wording';
import type { Hold, Work, WorkRequest } from '../request.entity.js';
import { capsOf, Spending, type Spender, type Spent } from './spending.js';

export interface CapHold extends Hold {
  code: 'chain-depth' | 'item-rate' | 'budget';
}

/** Columns for `requests q`. They are added to the query that reads the request, so the default caps need no query of their own. */
export const CAP_FACTS = sql`
  (SELECT definition FROM budgets b WHERE b.org_id = q.org_id) AS budgets,
  (SELECT count(*) FROM runs r
    WHERE r.org_id = q.org_id AND r.item_key = q.item_key AND r.created_at > now() - interval '1 hour') AS item_runs`;

export interface CapFacts {
  budgets: BudgetSpec | null;
  itemRuns: number;
}

type Capped = CapFacts &
  Pick<WorkRequest, 'orgId' | 'agentProfile' | 'routeId' | 'depth' | 'waived'> & {
    work: Pick<Work, 'onBehalfOfRoute'> & { type?: string | undefined };
  };

/** Says which caps a request is at. */
@Injectable()
export class Caps {
  constructor(
    private readonly db: Database,
    private readonly spending: Spending,
  ) {}

  /**
   * For the transaction that makes the run, which holds the agent's lock. Other agents share a route's or the
   * organization's cap, so their starts take turns from here to the commit, and each counts the one before.
   */
  async holdAtTurn(request: Capped): Promise<CapHold | undefined> {
    if (dailyCapsOn(request).some(({ scope }) => scope !== 'agent')) {
      await this.db.sql`SELECT pg_advisory_xact_lock(hashtext('parallax budgets'), hashtext(${request.orgId}))`;
    }
    return (await this.reachedBy(request))[0];
  }

  /** The caps that the request has reached, except those that a person has waived. */
  async reachedBy(request: Capped): Promise<CapHold[]> {
    const holds = [chainHold(request), itemHold(request)];
    for (const spender of dailyCapsOn(request)) {
      holds.push(dailyHold(spender, spender.caps, await this.spending.of(request.orgId, spender)));
    }
    return holds.filter((hold): hold is CapHold => !!hold && !request.waived.includes(hold.code));
  }
}

function chainHold({ budgets, depth }: Capped): CapHold | undefined {
  const { chainDepth } = budgets ?? DEFAULT_BUDGETS;
  if (depth <= chainDepth) return undefined;
  const reason = `this may be a loop: it would be run ${depth} of a chain, and chainDepth is ${chainDepth}`;
  return { code: 'chain-depth', reason };
}

function itemHold({ budgets, itemRuns, work, depth }: Capped): CapHold | undefined {
  // A person's message begins a chain, so answering it is no loop. An agent's message continues one, and is counted.
  if (work.type === 'message' && depth <= 1) return undefined;
  const { itemRunsPerHour } = budgets ?? DEFAULT_BUDGETS;
  // A schedule is limited by its own interval, and a workflow's steps by the workflow's own limits.
  if (itemRuns < itemRunsPerHour || ('type' in work && work.type === 'schedule') || 'workflowId' in work)
    return undefined;
  const reason = `the item has had ${counted(itemRuns, 'run')} in the last hour, and itemRunsPerHour is ${itemRunsPerHour}`;
  return { code: 'item-rate', reason };
}

function dailyCapsOn({ budgets, agentProfile, routeId, waived, work }: Capped): (Spender & { caps: DailyCaps })[] {
  if (!budgets || waived.includes('budget')) return [];
  const spenders: Spender[] = [
    { scope: 'agent', name: agentProfile },
    { scope: 'route', name: routeId ?? work.onBehalfOfRoute ?? null },
    { scope: 'organization', name: null },
  ];
  return spenders
    .map((spender) => {
      const { runsPerDay, ...spendingCaps } = capsOf(budgets, spender);
      // Work on a route's behalf counts towards its tokens and dollars, but not towards its runs.
      return { ...spender, caps: spender.scope === 'route' && !routeId ? spendingCaps : capsOf(budgets, spender) };
    })
    .filter(({ caps }) => Object.keys(caps).length);
}

const figure = (amount: number) => amount.toLocaleString('en-US');
const inDollars = (amount: number) =>
  amount.toLocaleString('en-US', { style: 'currency', currency: 'USD', maximumFractionDigits: 4 });

const MEASURES = [
  { measure: 'runs', showUsed: (amount: number) => counted(amount, 'run'), showCap: figure },
  { measure: 'tokens', showUsed: (amount: number) => counted(amount, 'token'), showCap: figure },
  { measure: 'dollars', showUsed: inDollars, showCap: inDollars },
] as const;

function dailyHold({ scope, name }: Spender, caps: DailyCaps, spent: Spent): CapHold | undefined {
  const who = name === null ? `the ${scope}` : `the ${scope} "${name}"`;
  for (const { measure, showUsed, showCap } of MEASURES) {
    const cap = caps[`${measure}PerDay`];
    if (cap === undefined || spent[measure] < cap) continue;
    const reason = `${who} has used ${showUsed(spent[measure])} in 24 hours, and its ${measure}PerDay is ${showCap(cap)}`;
    return { code: 'budget', reason };
  }
  return undefined;
}
