import { Body, Controller, Delete, Get, Param, Put, Query } from '@nestjs/common';
import { z } from 'zod';
import type { TokenProvider } from '#descriptions';
import { CurrentCaller, type Caller } from '#platform/access';
import { accepted, ListQuery, OK, OkDto, Operation, pageOfList } from '#platform/http';
import { parseWith } from '#rules';
import { tokenFields } from '#sources/registry';
import { apiWriter } from '../projects.controller.js';
import { VersionQuery } from '../write-guards.js';
import { IntegrationList } from './integration-list.js';
import {
  IntegrationListDto,
  LabelListDto,
  RepositoryListDto,
  RepositoryQuery,
  TokenOwnerQuery,
  TokenSavedDto,
  TokenSaveDto,
} from './integration.dto.js';
import { Integrations } from './integrations.js';
import { TrackerLookups } from './tracker-lookups.js';

const tokenSchema = z.object(tokenFields);

const SAVING = {
  description:
    'The tracker is asked first: 400 if it refuses the token, 502 if it does not answer. ' +
    "A project's own token beats the organization's.",
};

/** Each provider has a path of its own, so that other integrations can live beside them. */
@Controller('v1')
export class IntegrationsController {
  constructor(
    private readonly integrations: Integrations,
    private readonly list: IntegrationList,
    private readonly lookups: TrackerLookups,
  ) {}

  @Get('integrations')
  @Operation("List the trackers' tokens, without their values", IntegrationListDto)
  async listIntegrations(@CurrentCaller() { orgId }: Caller, @Query() query: ListQuery): Promise<IntegrationListDto> {
    const { rows, nextCursor } = pageOfList(await this.list.of(orgId), query);
    return { integrations: rows, nextCursor };
  }

  @Put('integrations/github')
  @Operation('Verify and save a GitHub token', TokenSavedDto, SAVING)
  saveGithubToken(
    @CurrentCaller() caller: Caller,
    @Body() dto: TokenSaveDto,
    @Query() { version }: VersionQuery,
  ): Promise<TokenSavedDto> {
    return this.save(caller, 'github', dto, version);
  }

  @Put('integrations/linear')
  @Operation('Verify and save a Linear token', TokenSavedDto, SAVING)
  saveLinearToken(
    @CurrentCaller() caller: Caller,
    @Body() dto: TokenSaveDto,
    @Query() { version }: VersionQuery,
  ): Promise<TokenSavedDto> {
    return this.save(caller, 'linear', dto, version);
  }

  @Delete('integrations/github')
  @Operation('Remove a GitHub token', OkDto)
  deleteGithubToken(@CurrentCaller() caller: Caller, @Query() query: TokenOwnerQuery): Promise<OkDto> {
    return this.remove(caller, 'github', query);
  }

  @Delete('integrations/linear')
  @Operation('Remove a Linear token', OkDto)
  deleteLinearToken(@CurrentCaller() caller: Caller, @Query() query: TokenOwnerQuery): Promise<OkDto> {
    return this.remove(caller, 'linear', query);
  }

  @Get('integrations/github/repositories')
  @Operation('List the repositories that the GitHub token can see', RepositoryListDto, {
    description: '409 without a token.',
  })
  async listGithubRepositories(
    @CurrentCaller() { orgId }: Caller,
    @Query() { projectId }: TokenOwnerQuery,
  ): Promise<RepositoryListDto> {
    return { repositories: await this.lookups.repositories(orgId, projectId) };
  }

  @Get('integrations/github/labels')
  @Operation("List a repository's labels", LabelListDto, { description: '409 without a token.' })
  async listGithubLabels(
    @CurrentCaller() { orgId }: Caller,
    @Query() { repo }: RepositoryQuery,
  ): Promise<LabelListDto> {
    return { labels: await this.lookups.repositoryLabels(orgId, repo) };
  }

  @Get('projects/:id/labels')
  @Operation("List the labels on a project's tracker", LabelListDto)
  async listProjectLabels(@CurrentCaller() { orgId }: Caller, @Param('id') id: string): Promise<LabelListDto> {
    return { labels: await this.lookups.projectLabels(orgId, id) };
  }

  private async save(
    caller: Caller,
    provider: TokenProvider,
    dto: TokenSaveDto,
    version: number | undefined,
  ): Promise<TokenSavedDto> {
    const token = {
      provider,
      ...accepted(parseWith(tokenSchema, { token: dto.token, apiUrl: dto.apiUrl ?? undefined })),
    };
    const { login, scopes } = await (dto.projectId
      ? this.integrations.saveForProject(apiWriter(caller), dto.projectId, token, version)
      : this.integrations.saveShared(apiWriter(caller), token, version));
    return { ...OK, accountLogin: login, scopes };
  }

  private async remove(caller: Caller, provider: TokenProvider, { projectId }: TokenOwnerQuery): Promise<OkDto> {
    await (projectId
      ? this.integrations.removeFromProject(apiWriter(caller), provider, projectId)
      : this.integrations.removeShared(apiWriter(caller), provider));
    return OK;
  }
}
