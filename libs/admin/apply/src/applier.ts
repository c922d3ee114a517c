import { Inject, Injectable } from '@nestjs/common';
import type { Writer } from '#domain/projects';
import { toProblemDto } from '#pipeline/routing';
import { Database } from '#platform/database';
import { invalid, Refusal } from '#platform/http';
import { under, type Problem } from '#rules';
import type { AppliedDto, ApplyDto } from './apply.dto.js';
import { plan, type Entry, type Section } from './plan.js';
import { BudgetSection, ProjectSection, RouteSection } from './sections.js';

type SectionName = Exclude<keyof ApplyDto, 'prune' | 'dryRun'>;

/** A port to the `Section` of the workflows. */
export const WORKFLOW_SECTION = Symbol('WorkflowSection');

interface Given {
  name: string;
  section: Section<Entry>;
  wanted: Entry[];
}

@Injectable()
export class Applier {
  /** The sections in the order of writing, so that routes are checked against the new projects and workflows. */
  private readonly sections: [SectionName, Section<Entry>][];

  constructor(
    private readonly db: Database,
    projects: ProjectSection,
    routes: RouteSection,
    budgets: BudgetSection,
    @Inject(WORKFLOW_SECTION) workflows: Section<Entry>,
  ) {
    this.sections = [
      ['projects', projects],
      ['workflows', workflows],
      ['routes', routes],
      ['budgets', budgets],
    ];
  }

  /** Applies everything or nothing. A dry run writes and rolls back, so it meets the same refusals as a real one. */
  async apply(writer: Writer, request: ApplyDto): Promise<AppliedDto> {
    const given = this.parse(request);
    const dryRun = !!request.dryRun;
    const write = () => this.write(writer, given, !!request.prune);
    return { dryRun, ...(await (dryRun ? this.db.dryRun(write) : this.db.transaction(write))) };
  }

  private parse(request: ApplyDto): Given[] {
    const given = this.sections.flatMap(([name, section]) => {
      const entries = request[name];
      return entries ? { name, section, parsed: section.parse(entries) } : [];
    });
    const problems = given.flatMap(({ name, parsed }) => (parsed.ok ? [] : under([name], parsed.problems)));
    const names = this.sections.map(([name]) => name).join(', ');
    if (!given.length) problems.push({ path: [], message: `Give at least one of ${names}.` });
    if (problems.length) throw invalid(problems);
    return given.map(({ name, section, parsed }) => ({ name, section, wanted: parsed.ok ? parsed.value : [] }));
  }

  private async write(writer: Writer, given: Given[], prune: boolean): Promise<Omit<AppliedDto, 'dryRun'>> {
    const { orgId } = writer;
    // Every change to routes takes this lock. So two applies take turns, and neither plans from outdated rows.
    await this.db.sql`SELECT pg_advisory_xact_lock(hashtext('routes'), hashtext(${orgId}))`;
    const plans = [];
    for (const { name, section, wanted } of given) {
      plans.push({ name, section, ...plan(section, await section.stored(orgId), wanted, prune) });
    }
    const refusals = plans.flatMap(({ name, refusals }) => under([name], refusals));
    if (refusals.length) {
      const { message, details } = invalid(refusals);
      throw new Refusal('conflict', 'managed_by_config', message, details);
    }

    for (const { section, save, removed } of plans) {
      await section.write(writer, { save, remove: removed.map(({ id }) => id) });
    }
    const warnings: Problem[][] = [];
    for (const { name, section, wanted } of given) {
      warnings.push(under([name], (await section.warnings?.(orgId, wanted)) ?? []));
    }
    return {
      added: plans.flatMap(({ added }) => added),
      changed: plans.flatMap(({ changed }) => changed),
      removed: plans.flatMap(({ removed }) => removed),
      unchanged: plans.flatMap(({ unchanged }) => unchanged),
      warnings: warnings.flat().map(toProblemDto),
    };
  }
}
