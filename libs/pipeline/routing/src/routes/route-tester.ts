import { Injectable } from '@nestjs/common';
import { Agents, type OfferedAgent } from '#domain/fleet';
import { Projects, repositoryOf } from '#domain/projects';
import { invalid } from '#platform/http';
import {
  dryRun,
  fitsAgentRef,
  parseRepositoryRef,
  parseRoute,
  targetAccountOf,
  targetOf,
  toItem,
  under,
  type DryRun,
  type PromptContext,
  type Route,
} from '#rules';
import type { RouteTestDto } from './route.dto.js';

/** The route's agent as its prompt sees it, whether or not a runner offers it yet. */
export function promptAgentOf({ target }: Route, agents: OfferedAgent[]): PromptContext['agent'] {
  const ref = targetOf({ target });
  return agents.find((agent) => fitsAgentRef(agent, ref)) ?? { profile: ref.profile ?? '', role: null };
}

@Injectable()
export class RouteTester {
  constructor(
    private readonly agents: Agents,
    private readonly projects: Projects,
  ) {}

  async test(orgId: string, { route: draft, item, previous }: RouteTestDto): Promise<DryRun> {
    const parsed = parseRoute(draft);
    if (!parsed.ok) throw invalid(under(['route'], parsed.problems));
    const route = { id: 'draft', ...parsed.value };

    const agent = promptAgentOf(route, await this.agents.list(orgId));
    const project = (await this.projects.list(orgId)).find(({ id }) => id === item.projectId);
    const named = parseRepositoryRef(item.ref ?? '');
    const repository = item.repository ?? named?.repository ?? (project && repositoryOf(project));
    const workspaceId = targetAccountOf(targetOf(route))?.host;
    const provider = item.provider ?? route.trigger.provider ?? project?.provider;
    const tested = toItem({ ...item, provider, repository, workspaceId, number: item.number ?? named?.number });
    return dryRun(route, tested, previous ? toItem(previous) : null, agent);
  }
}
