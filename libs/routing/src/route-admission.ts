import { Injectable, Logger, type OnModuleInit } from '@nestjs/common';
import { Admissions, type Admission, type Turn } from '#agent-lock';
import { filteredOut, Projects, trackerKeyOf, type Project, type StoredItem } from '#projects';
import {
  claimKey,
  DEFAULT_APPROVAL_TIMEOUT_SECONDS,
  describeFailure,
  findClaim,
  foreignMarker,
  lastingChanges,
  Matcher,
  renderPrompt,
  unknownVariables,
  type Occasion,
  type Route,
} from '#rules';
import { Claims } from './claims.js';
import type { RouteWork } from './route-work.js';
import { Routes } from './routes/routes.js';

/** At a route request's turn: checks it against the item as it is now, claims it and renders its prompt. */
@Injectable()
export class RouteAdmission implements OnModuleInit {
  private readonly logger = new Logger(RouteAdmission.name);

  constructor(
    private readonly admissions: Admissions,
    private readonly routes: Routes,
    private readonly projects: Projects,
    private readonly claims: Claims,
  ) {}

  onModuleInit(): void {
    this.admissions.register<RouteWork>('route', (turn) => this.admit(turn));
  }

  private async admit({ request, item: stored, agent, runId }: Turn<RouteWork>): Promise<Admission> {
    const { work } = request;
    const found = await this.routes.find(request.orgId, request.routeId ?? '');
    const project = stored && (await this.projects.byUid(stored.projectUid));
    if (!found || !project) return { drop: 'its route was deleted' };
    const route = found.definition;

    const item = work.posted ?? stored.snapshot;
    const changes = work.posted ? work.changes : work.changes && lastingChanges(work.changes, item);
    const obstacle =
      (work.posted ? undefined : staleness(route, project, stored, work)) ??
      mismatch(route, { type: work.type, item, changes });
    if (obstacle) return { drop: obstacle };
    const claim = findClaim(route, work, await this.claims.on([stored.id]));
    if (claim) return { drop: `the route has already run for this, as ${claim.runId}` };

    const {
      prompt,
      timeoutSeconds,
      approvalTimeoutSeconds = DEFAULT_APPROVAL_TIMEOUT_SECONDS,
      modelOverride,
    } = route.execution;
    const unknown = unknownVariables(prompt);
    if (unknown.length)
      this.logger.warn(`The prompt of route ${route.id} has unknown variables: ${unknown.join(', ')}`);
    const { type, revision } = work;
    return {
      claim: () => this.claims.take(stored.id, { routeId: route.id, key: claimKey(route, work), revision, runId }),
      run: {
        route,
        routeVersion: found.version,
        title: item.title,
        trigger: { type, revision, changes, ref: item.ref, url: item.url, writable: !!trackerKeyOf(project, item.ref) },
        execution: {
          prompt: renderPrompt(prompt, { item, changes, agent }),
          ...{ timeoutSeconds, approvalTimeoutSeconds, model: modelOverride ?? null, sessionId: null },
        },
      },
    };
  }
}

function staleness(route: Route, project: Project, { watched, snapshot, marker }: StoredItem, work: RouteWork) {
  if (!watched) return 'the item is gone, or no longer watched';
  if (snapshot.isClosed && !work.wasClosed) return 'the item was closed while the request waited';
  const blocking = foreignMarker(route, snapshot, marker);
  return blocking ? `the item now carries ${blocking}` : filteredOut(project, snapshot);
}

function mismatch(route: Route, occasion: Occasion): string | undefined {
  const failed = new Matcher(route).verdicts(occasion).find(({ passed }) => !passed);
  return failed && `the route no longer matches: ${describeFailure(failed)}`;
}
