import { Injectable } from '@nestjs/common';
import type { Writer } from '#domain/projects';
import { Budgets } from '#pipeline/agent-lock';
import { fieldChanges, parseBudgets, type BudgetSpec, type Parsed } from '#rules';
import type { Section } from './plan.js';

interface BudgetEntry {
  id: 'budgets';
  caps: BudgetSpec;
}

/** An organization always has one document of budgets, so it is a list of one that is never added or removed. */
@Injectable()
export class BudgetSection implements Section<BudgetEntry> {
  readonly kind = 'budgets';

  constructor(private readonly budgets: Budgets) {}

  parse(given: object): Parsed<BudgetEntry[]> {
    const parsed = parseBudgets(given);
    return parsed.ok ? { ok: true, value: [{ id: 'budgets', caps: parsed.value }] } : parsed;
  }

  async stored(orgId: string) {
    const { definition, managedBy } = await this.budgets.get(orgId);
    return [{ value: { id: 'budgets' as const, caps: definition }, managedBy }];
  }

  changes(stored: BudgetEntry, wanted: BudgetEntry) {
    return fieldChanges(stored.caps, wanted.caps);
  }

  async write(writer: Writer, { save: [entry] }: { save: BudgetEntry[]; remove: string[] }) {
    if (entry) await this.budgets.save(writer, entry.caps);
  }

  async warnings(orgId: string, [entry]: BudgetEntry[]) {
    return entry ? this.budgets.warnings(orgId, entry.caps) : [];
  }
}
