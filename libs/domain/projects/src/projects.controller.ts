import { Body, Controller, Delete, Get, Param, Post, Query } from '@nestjs/common';
import { ApiBody } from '@nestjs/swagger';
import { descriptionOf, watchedBy } from '#descriptions';
import { actorOf, CurrentCaller, Idempotent, type Caller } from '#platform/access';
import { accepted, Deployment, ListQuery, OK, OkDto, Operation, pageOfList, schemaRef } from '#platform/http';
import { parseWith } from '#rules';
import { hasName, isSameName } from '#sources/port';
import { projectSchema } from '#sources/registry';
import { Credentials } from './credentials.js';
import { SharedTokens } from './integrations/shared-tokens.js';
import { Items } from './items/items.js';
import { needsIdentifying, versionOf, writtenNameOf } from './project-spec.js';
import { OneProjectDto, ProjectListDto, type ProjectDto, type RenameDto } from './project.dto.js';
import type { Project } from './project.entity.js';
import { Projects, type Writer } from './projects.js';
import { VersionQuery } from './write-guards.js';

export function apiWriter(caller: Caller): Writer {
  return { orgId: caller.orgId, owner: 'api', actor: actorOf(caller) };
}

@Controller('v1/projects')
export class ProjectsController {
  constructor(
    private readonly projects: Projects,
    private readonly credentials: Credentials,
    private readonly sharedTokens: SharedTokens,
    private readonly items: Items,
    private readonly deployment: Deployment,
  ) {}

  @Get()
  @Operation('List projects, with the state of their polling', ProjectListDto)
  async listProjects(@CurrentCaller() { orgId }: Caller, @Query() query: ListQuery): Promise<ProjectListDto> {
    const { rows, nextCursor } = pageOfList(await this.projects.list(orgId), query);
    return { projects: await Promise.all(rows.map((project) => this.toDto(project))), nextCursor };
  }

  @Get(':id')
  @Operation('Get a project', OneProjectDto)
  async getProject(@CurrentCaller() { orgId }: Caller, @Param('id') id: string): Promise<OneProjectDto> {
    return { id, project: await this.toDto(await this.projects.get(orgId, id)) };
  }

  @Post()
  @ApiBody({ schema: schemaRef('ProjectInput') })
  @Idempotent()
  @Operation('Add a project, or replace the one with its id', OneProjectDto, { status: 201 })
  async saveProject(
    @CurrentCaller() caller: Caller,
    @Body() body: unknown,
    @Query() { version }: VersionQuery,
  ): Promise<OneProjectDto> {
    const given = accepted(parseWith(projectSchema, body));
    const stored = await this.projects.find(caller.orgId, given.id);
    const spec = await this.sharedTokens.withDefaultAddress(caller.orgId, given, stored);
    const project = await this.projects.save(apiWriter(caller), spec, version);
    return { id: project.id, project: await this.toDto(project) };
  }

  @Delete(':id')
  @Operation('Stop watching a project, and park its waiting requests', OkDto)
  async deleteProject(@CurrentCaller() caller: Caller, @Param('id') id: string): Promise<OkDto> {
    await this.projects.remove(apiWriter(caller), id);
    return OK;
  }

  private async toDto(project: Project): Promise<ProjectDto> {
    const { id, provider, filters, apiUrl, pollSeconds, managedBy, watchedSince, lastPolledAt, lastError, quota } =
      project;
    const secrets = this.credentials.open(project);
    const identity =
      (['app', 'token'] as const).find((kind) => secrets?.[kind]) ??
      ((await this.sharedTokens.reaching(project)) ? 'organization' : 'none');
    return {
      id,
      provider,
      filters,
      watches: watchedBy(project),
      isPolled: descriptionOf(provider).isPolled,
      apiUrl,
      pollSeconds,
      managedBy,
      watchedSince,
      lastPolledAt,
      lastError,
      quota,
      rename: renameOf(project),
      version: versionOf(project),
      missingPermissions: project.missingPermissions,
      credential: secrets ? identity : 'unreadable',
      webhookUrl: `${this.deployment.publicUrl}/webhooks/${project.uid}`,
      hasWebhookSecret: !!secrets?.webhookSecret,
      openItems: await this.items.countOpen(project.uid),
    };
  }
}

function renameOf(project: Project): RenameDto | null {
  const { source } = project;
  if (!source || !writtenNameOf(project) || needsIdentifying(project)) return null;
  const { name: to, writtenAs, formerNames } = source;
  const isOutdated = !isSameName(writtenAs, to);
  const from = isOutdated ? writtenAs : formerNames.at(-1);
  if (!from) return null;
  const sentences = [
    `${from} was renamed ${to}.`,
    hasName(source, from) ? '' : `Something else is now called ${from}, and this project does not watch it.`,
    isOutdated ? `Parallax follows ${to}. Changing the project's filters to that name loses nothing.` : '',
  ];
  return { from, to, note: sentences.filter(Boolean).join(' ') };
}
