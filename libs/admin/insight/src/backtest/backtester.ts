import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { Agents } from '#domain/fleet';
import { Projects, type Project, type RoutableEvent } from '#domain/projects';
import { Runs } from '#domain/runs';
import { Routes } from '#pipeline/routing';
import { Database } from '#platform/database';
import { EventLog, type LoggedEvent } from '#platform/events';
import { invalid } from '#platform/http';
import {
  accountInKey,
  accountKeyOf,
  parseFileRoute,
  parseList,
  parseTime,
  targetAccountOf,
  targetOf,
  under,
  type Route,
} from '#rules';
import type { BacktestDto, BacktestResultDto, BacktestRunDto } from './backtest.dto.js';
import { compare, Replay, type AgentNames, type Replayed } from './replay.js';

const DIFFERENCES_SHOWN = 500;
function startOf(since: string): Date {
  const start = parseTime(since, 'ago');
  if (!start) throw invalid([{ path: ['since'], message: 'must be such as 12h, 30d or 4w, or an ISO time' }]);
  return start;
}

/** The parts of a route that decide whether it fires. Its name, prompt, outcome and agent's profile are not among them. */
function decidingPartsOf({ enabled, priority, trigger, match, guard, target, execution }: Route): unknown {
  const { requireApproval = false, requireRepository = false } = execution;
  const account = targetAccountOf(target.agentRef);
  return JSON.parse(
    JSON.stringify({ enabled, priority, trigger, match, guard, account, requireApproval, requireRepository }),
  );
}

/** Replays the log through draft routes. It only reads. */
@Injectable()
export class Backtester {
  constructor(
    private readonly db: Database,
    private readonly log: EventLog,
    private readonly projects: Projects,
    private readonly routes: Routes,
    private readonly runs: Runs,
    private readonly agents: Agents,
  ) {}

  async run(orgId: string, request: BacktestDto): Promise<BacktestResultDto> {
    const parsed = parseList(request.routes, parseFileRoute);
    if (!parsed.ok) throw invalid(under(['routes'], parsed.problems));
    const since = startOf(request.since ?? '30d');
    const stored = await this.routes.list(orgId);
    const versions = await this.routes.inForceSince(orgId);
    const current = new Map(stored.map(({ id, definition: route }) => [id, { route, inForceSince: versions.get(id) }]));
    const draft = new Map<string, Replayed>(request.prune ? [] : current);
    for (const route of parsed.value) {
      const same = current.get(route.id);
      draft.set(
        route.id,
        same && isDeepStrictEqual(decidingPartsOf(same.route), decidingPartsOf(route)) ? { ...same, route } : { route },
      );
    }
    const edited = new Set([...current.keys(), ...draft.keys()].filter((id) => !draft.get(id)?.inForceSince));

    const replay = new Replay(draft, edited);
    await this.feed(orgId, since, replay);
    const names: AgentNames = {
      real: await this.agentNamerFor(orgId, current),
      draft: await this.agentNamerFor(orgId, draft),
    };
    const compared = [...replay.firings.values()].map((firings) => compare(firings, names));
    const differences = compared.flatMap((item) => item.differences).sort((a, b) => b.eventId - a.eventId);

    const costOf = await this.costEstimatorFor(orgId);
    const costs = differences.map(({ before, after }) => costOf(after) - costOf(before));
    const count = (kind: string) => differences.filter((difference) => difference.kind === kind).length;
    return {
      since,
      events: replay.events,
      differingDecisions: replay.differing,
      unchanged: compared.reduce((sum, { unchanged }) => sum + unchanged, 0),
      appear: count('appears'),
      vanish: count('vanishes'),
      change: count('changes'),
      costChangeUsd: Math.round(costs.reduce((sum, cost) => sum + (cost || 0), 0) * 10_000) / 10_000,
      unpriced: costs.filter(Number.isNaN).length,
      differences: differences
        .slice(0, DIFFERENCES_SHOWN)
        .map(({ kind, eventId, at, ref, title, before, after }) => ({ kind, eventId, at, ref, title, before, after })),
    };
  }

  private async feed(orgId: string, since: Date, replay: Replay): Promise<void> {
    const projects = new Map<string | null, Project | undefined>();
    for await (const page of this.log.routedSince<RoutableEvent>(orgId, since)) {
      const startedBy = await this.runs.eventsOf(page.flatMap(({ data }) => data.own?.runId ?? []));
      const ran = await this.thatStartedRuns(page);
      for (const event of page) {
        const { projectUid: uid, data } = event;
        if (!projects.has(uid)) projects.set(uid, await this.projects.byUid(uid ?? ''));
        const project = projects.get(uid);
        // Nothing more can come of a removed project's items.
        if (project && (!project.removedAt || data.posted))
          replay.take(project, event, ran.has(event), startedBy.get(data.own?.runId ?? ''));
      }
    }
  }

  /** If a prune has taken an event's request, the event counts as a run unless it was held. */
  private async thatStartedRuns(events: LoggedEvent<RoutableEvent>[]): Promise<Set<LoggedEvent<RoutableEvent>>> {
    const ids = events.flatMap(({ decision }) => decision?.requestId ?? []);
    const requests = await this.db.sql<{ id: string; started: boolean }>`
      SELECT id, status = 'started' AS started FROM requests WHERE id = ANY(${ids})`;
    const started = new Map(requests.map(({ id, started }) => [id, started]));
    return new Set(
      events.filter(
        ({ decision }) =>
          decision?.outcome !== 'skipped' &&
          (started.get(decision?.requestId ?? '') ?? decision?.outcome === 'dispatched'),
      ),
    );
  }

  private async agentNamerFor(
    orgId: string,
    routes: Map<string, { route: Route }>,
  ): Promise<(routeId: string) => string> {
    const profiles = new Map<string, string>();
    for (const account of new Set(
      [...routes.values()].flatMap(({ route }) => (targetOf(route).profile ? [] : accountKeyOf(targetOf(route)))),
    )) {
      profiles.set(account, (await this.agents.profileOfLogin(orgId, account)) ?? `@${accountInKey(account).id}`);
    }
    return (routeId) => {
      const found = routes.get(routeId);
      const target = found && targetOf(found.route);
      return target ? (target.profile ?? profiles.get(accountKeyOf(target)) ?? '') : '(deleted route)';
    };
  }

  /** Prices a run by its agent's mean cost on that route, or else overall. NaN means that it never reported a cost. */
  private async costEstimatorFor(orgId: string): Promise<(run: BacktestRunDto | null) => number> {
    const totals = new Map<string, { runs: number; dollars: number }>();
    for (const { agentProfile, routeId, runs, costUsd } of await this.runs.meanCosts(orgId)) {
      for (const key of [agentProfile, `${agentProfile}\n${routeId}`]) {
        const total = totals.get(key) ?? { runs: 0, dollars: 0 };
        totals.set(key, { runs: total.runs + runs, dollars: total.dollars + runs * costUsd });
      }
    }
    return (run) => {
      if (!run) return 0;
      const total = totals.get(`${run.agent}\n${run.routeId}`) ?? totals.get(run.agent);
      return total ? total.dollars / total.runs : NaN;
    };
  }
}
