import { z } from 'zod';
import { parseWith, type Parsed } from './problems.js';

const dailySchema = z.strictObject({
  runsPerDay: z.int().min(0).optional().describe('Runs begun in the last 24 hours.'),
  tokensPerDay: z.int().min(0).optional().describe('Tokens of the runs that ended in the last 24 hours.'),
  dollarsPerDay: z.number().min(0).optional().describe('Dollars of the runs that ended in the last 24 hours.'),
});

const dailyByName = z.record(z.string().min(1).max(200), dailySchema);

export const budgetsSchema = z.strictObject({
  chainDepth: z.int().min(1).default(5).describe('How many runs may follow from one action of a person, in a row.'),
  itemRunsPerHour: z.int().min(1).default(10).describe('How many runs one item may have in an hour.'),
  organization: dailySchema.optional().describe('Caps on all runs together.'),
  agents: dailyByName.optional().describe("Caps by the agent's profile."),
  routes: dailyByName.optional().describe("Caps by the route's id."),
});

export type DailyCaps = z.output<typeof dailySchema>;
export type BudgetSpec = z.output<typeof budgetsSchema>;

export const DEFAULT_BUDGETS: BudgetSpec = budgetsSchema.parse({});

export function parseBudgets(input: unknown): Parsed<BudgetSpec> {
  return parseWith(budgetsSchema, input);
}
