import { Injectable } from '@nestjs/common';
import { Agents } from '#domain/fleet';
import type { RoutableEvent } from '#domain/projects';
import { toEventDto, promptAgentOf, toProblemDto, Routes } from '#pipeline/routing';
import { EventLog, type LoggedEvent } from '#platform/events';
import { explainMatch, Matcher, parseRoute, renderPrompt, triggersOf, type MatchInput, type Route } from '#rules';
import type { RoutePreviewDto, RoutePreviewResultDto, TrialDto } from './preview.dto.js';

const RECENT_EVENTS = 50;

@Injectable()
export class RoutePreviewer {
  constructor(
    private readonly routes: Routes,
    private readonly agents: Agents,
    private readonly log: EventLog,
  ) {}

  /** A faulty draft is an answer and not a refusal, since an editor asks at every keystroke. */
  async preview(orgId: string, { route: draft, ref }: RoutePreviewDto): Promise<RoutePreviewResultDto> {
    const parsed = parseRoute(draft);
    if (!parsed.ok) return { problems: parsed.problems.map(toProblemDto), warnings: [], trial: null };
    const route = { id: 'draft', ...parsed.value };
    const warnings = await this.routes.warnings(orgId, [route]);
    return {
      problems: [],
      warnings: warnings.map(({ path, message }) => toProblemDto({ path: path.slice(1), message })),
      trial: ref ? await this.tryOn(orgId, route, ref) : null,
    };
  }

  /** Uses the item as it is now, with its latest event that matches the route, or else the latest of the trigger's type. */
  private async tryOn(orgId: string, route: Route, ref: string): Promise<TrialDto> {
    const stored = await this.routes.itemOf(orgId, route, ref);
    const { snapshot: item, marker } = stored;

    const raised = triggersOf(item);
    const asItStands = { type: raised.find((type) => type === route.trigger.type) ?? raised[0], item, changes: null };
    const matchInputOf = (event?: LoggedEvent<RoutableEvent>): MatchInput =>
      event ? { ...event.data, item } : asItStands;
    const matcher = new Matcher(route);
    const recent = matcher.needsTransition ? await this.log.routedOn<RoutableEvent>(stored.id, RECENT_EVENTS) : [];
    const event =
      recent.find((candidate) => matcher.matches(matchInputOf(candidate))) ??
      recent.find(({ type }) => type === route.trigger.type);

    const matchInput = matchInputOf(event);
    const agent = promptAgentOf(route, await this.agents.list(orgId));
    return {
      ...explainMatch(route, matchInput, marker),
      prompt: renderPrompt(route, { ...matchInput, agent }) ?? null,
      event: event ? toEventDto(event) : null,
    };
  }
}
