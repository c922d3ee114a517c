import { Injectable, Logger, type OnModuleInit } from '@nestjs/common';
import {
  addressOf,
  filteredOut,
  ItemReads,
  Items,
  trackerKeyOf,
  type Project,
  type StoredItem,
} from '#domain/projects';
import { Runs, type Execution } from '#domain/runs';
import {
  Admissions,
  heldTextOf,
  Requests,
  UNTRUSTED,
  type Absence,
  type Admission,
  type Turn,
  type WorkRequest,
} from '#pipeline/agent-lock';
import { conflict } from '#platform/http';
import {
  claimKey,
  DEFAULT_APPROVAL_TIMEOUT_SECONDS,
  describeFailure,
  findClaim,
  foreignMarker,
  laneContextOfItem,
  laneTerms,
  Matcher,
  projectIdsOf,
  renderPrompt,
  termsToFollow,
  unknownVariables,
  type ItemText,
  type MatchInput,
  type Route,
} from '#rules';
import { awaitsPoll } from './absence/absences.js';
import { RouteRenames } from './absence/route-renames.js';
import { Claims } from './claims.js';
import { matchInputAtTurn, textOfItem, type RouteWork } from './route-work.js';
import { Routes } from './routes/routes.js';
import { Retargeting } from './saves/retargeting.js';
import { SharedItems } from './shared-items.js';
import { checkTrust } from './trust-check.js';

export const PROMPT_TOO_LONG = 'its prompt would be longer than 2,000,000 characters';

/** At a route request's turn: checks it against the item as it is now, renders its prompt and claims it. */
@Injectable()
export class RouteAdmission implements OnModuleInit {
  private readonly logger = new Logger(RouteAdmission.name);

  constructor(
    private readonly admissions: Admissions,
    private readonly requests: Requests,
    private readonly routes: Routes,
    private readonly items: Items,
    private readonly reads: ItemReads,
    private readonly runs: Runs,
    private readonly claims: Claims,
    private readonly renames: RouteRenames,
    private readonly retargeting: Retargeting,
    private readonly sharedItems: SharedItems,
  ) {}

  onModuleInit(): void {
    this.admissions.register<RouteWork>('route', (turn) => this.admit(turn));
  }

  /** For a run whose work has waited since its own turn. If its route no longer holds, says why, and gives up its claim. */
  async recheck(
    orgId: string,
    runId: string,
    stored: StoredItem,
  ): Promise<{ drop: string } | { park: Absence } | undefined> {
    const { requestId, routeId } = await this.runs.get(orgId, runId);
    if (!routeId) return undefined;
    const { work } = await this.requests.get<RouteWork>(orgId, requestId);
    const found = await this.routes.findFor(stored, routeId);
    if (!found) return { park: 'route-removed' };
    const { route, project } = found;
    const absence = absenceOf(route, project, work);
    if (absence) return { park: absence };
    const lapse = obstacleTo(route, project, stored, work);
    if (!lapse) return undefined;
    await this.claims.release(stored.id, routeId);
    return { drop: lapse };
  }

  private async admit({ request, item: stored, agent, runId }: Turn<RouteWork>): Promise<Admission> {
    const { orgId, work, routeId, projectId } = request;
    const found = stored && (await this.routes.findFor(stored, routeId ?? ''));
    const absence = found ? absenceOf(found.route, found.project, work) : 'route-removed';
    if (absence && stored && (await this.renames.catchUp(orgId, projectId ?? '', [stored.id])))
      return { changed: true };
    if (!found || absence) return { park: absence ?? 'route-removed' };
    const { route, project } = found;
    if (await this.retargeting.catchUp(request, route)) return { changed: true };

    const matchInput = matchInputAtTurn(work, stored.snapshot);
    const obstacle = obstacleTo(route, project, stored, work);
    if (obstacle) return { drop: obstacle };
    const claim = !work.askedBy && findClaim(route, work, found.claims);
    if (claim) return { drop: `the route has already run for this, as ${claim.runId}` };
    const elsewhere = !work.askedBy && (await this.sharedItems.takenElsewhere(route, stored));
    if (elsewhere) return { drop: elsewhere };

    const checked = await checkTrust(route, request, matchInput, stored, (id) => this.textOfRun(stored, id));
    if ('defer' in checked) await this.reads.ask(project.uid, [addressOf(stored)]);
    if (!('shown' in checked)) return checked;
    const { shown, byStranger, vouchedText } = checked;
    const prompt = renderPrompt(route, { ...shown, agent });
    if (!prompt) return { drop: PROMPT_TOO_LONG };

    const { type, revision } = work;
    const { title, ref, url, kind } = shown.item;
    const isHandOver = (route.execution.follow && kind === 'pull_request') || undefined;
    return {
      run: {
        route,
        routeVersion: found.version,
        title,
        trigger: { type, revision, ref, url, byStranger, isHandOver, writable: !!trackerKeyOf(project, ref) },
        execution: await this.executionOf(route, prompt, stored, agent.profile),
      },
      claim: async () => {
        if (vouchedText) await this.requests.update({ ...request, work: { ...work, vouchedText } as RouteWork });
        // A schedule never repeats a tick, so only its latest claim is kept.
        if (type === 'schedule') await this.claims.release(stored.id, route.id);
        if (work.askedBy) await this.claims.releaseKey(stored.id, route.id, claimKey(route, work));
        await this.claims.take(stored.id, { routeId: route.id, key: claimKey(route, work), revision, runId });
      },
    };
  }

  private async executionOf(
    { id, execution }: Route,
    prompt: string,
    item: StoredItem,
    profile: string,
  ): Promise<Execution> {
    const unknown = unknownVariables(execution.prompt ?? '');
    if (unknown.length) this.logger.warn(`The prompt of route ${id} has unknown variables: ${unknown.join(', ')}`);
    const {
      timeoutSeconds,
      approvalTimeoutSeconds = DEFAULT_APPROVAL_TIMEOUT_SECONDS,
      modelOverride,
      session,
    } = execution;
    const sessionId = session === 'item' ? await this.runs.lastSession(item.id, profile) : null;
    const terms = (execution.follow ? termsToFollow : laneTerms)(execution, laneContextOfItem(item));
    return { prompt, timeoutSeconds, approvalTimeoutSeconds, model: modelOverride ?? null, sessionId, ...terms };
  }

  private async textOfRun(stored: StoredItem, runId: string): Promise<ItemText | undefined> {
    const { id, orgId } = stored;
    const { requestId, itemId, trigger } = await this.runs.get(orgId, runId);
    // A workflow's step got its text from the route's run.
    if (trigger.parentRunId) return this.textOfRun(stored, trigger.parentRunId);
    return itemId === id ? (await this.requests.get<RouteWork>(orgId, requestId)).work.vouchedText : undefined;
  }

  /** A person who releases a stranger's request vouches for the item's text as it is then, which must be the text that they read. */
  async pinVouchedText(request: WorkRequest, textHash: string | undefined): Promise<void> {
    if (!request.itemId || request.waived.at(-1) !== UNTRUSTED) return;
    const { snapshot } = await this.items.get(request.itemId);
    if (textHash && textHash !== heldTextOf(request.work, snapshot).hash)
      throw conflict('text_changed', 'The text has changed since you read it, so nothing was released. Read it again.');
    const work = { ...request.work, vouchedText: textOfItem(snapshot) };
    await this.requests.update({ ...request, work });
  }
}

/** Events may be posted for a project that does not exist, so their requests do not wait for one. */
function absenceOf(route: Route, project: Project, work: RouteWork): Absence | undefined {
  if (!route.enabled) return 'route-disabled';
  if (!projectIdsOf(route).includes(project.id)) return 'route-elsewhere';
  if (work.posted) return undefined;
  if (project.removedAt) return 'project-removed';
  return awaitsPoll(project) ? 'project-unpolled' : undefined;
}

/** Says why a request for this work would be dropped if it had its turn now. */
export function obstacleTo(route: Route, project: Project, stored: StoredItem, work: RouteWork): string | undefined {
  const stale = work.posted ? undefined : staleness(route, project, stored, work);
  return stale ?? (work.askedBy ? undefined : mismatch(route, matchInputAtTurn(work, stored.snapshot)));
}

function staleness(route: Route, project: Project, { watched, snapshot, marker }: StoredItem, work: RouteWork) {
  if (!watched) return 'the item is gone, or no longer watched';
  if (snapshot.isClosed && !work.wasClosed) return 'the item was closed while the request waited';
  if (work.askedBy) return undefined;
  const blocking = foreignMarker(route, snapshot, marker);
  return blocking ? `the item now carries ${blocking}` : filteredOut(project, snapshot);
}

function mismatch(route: Route, matchInput: MatchInput): string | undefined {
  const failed = new Matcher(route).verdicts(matchInput).find(({ passed }) => !passed);
  return failed && `the route no longer matches: ${describeFailure(failed)}`;
}
