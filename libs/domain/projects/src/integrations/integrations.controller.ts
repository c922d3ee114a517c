import { Body, Controller, Delete, Get, Param, Put, Query, type Type } from '@nestjs/common';
import { z } from 'zod';
import { CODE_PROVIDERS, descriptionOf, TOKEN_PROVIDERS, type CodeProvider, type TokenProvider } from '#descriptions';
import { CurrentCaller, type Caller } from '#platform/access';
import { accepted, ListQuery, OK, OkDto, Operation, pageOfList } from '#platform/http';
import { parseWith } from '#rules';
import { tokenFields } from '#sources/registry';
import { capitalised } from '#wording';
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

const NEEDS_TOKEN = { description: '409 without a token.' };

@Controller('v1')
class IntegrationsController {
  constructor(
    private readonly list: IntegrationList,
    private readonly lookups: TrackerLookups,
  ) {}

  @Get('integrations')
  @Operation("List the trackers' tokens, without their values", IntegrationListDto)
  async listIntegrations(@CurrentCaller() { orgId }: Caller, @Query() query: ListQuery): Promise<IntegrationListDto> {
    const { rows, nextCursor } = pageOfList(await this.list.of(orgId), query);
    return { integrations: rows, nextCursor };
  }

  @Get('projects/:id/labels')
  @Operation("List the labels on a project's tracker", LabelListDto)
  async listProjectLabels(@CurrentCaller() { orgId }: Caller, @Param('id') id: string): Promise<LabelListDto> {
    return { labels: await this.lookups.projectLabels(orgId, id) };
  }
}

/** A method's name becomes its name in the SDK, so each provider's methods are named after it. */
function tokenController(provider: TokenProvider): Type {
  const { name } = descriptionOf(provider);
  const [save, remove] = [`save${capitalised(provider)}Token`, `delete${capitalised(provider)}Token`];

  @Controller(`v1/integrations/${provider}`)
  class IntegrationsController {
    constructor(readonly integrations: Integrations) {}

    @Put()
    @Operation(`Verify and save a ${name} token`, TokenSavedDto, SAVING)
    async [save](
      @CurrentCaller() caller: Caller,
      @Body() dto: TokenSaveDto,
      @Query() { version }: VersionQuery,
    ): Promise<TokenSavedDto> {
      const given = accepted(parseWith(tokenSchema, { token: dto.token, apiUrl: dto.apiUrl ?? undefined }));
      const token = { provider, ...given };
      const { login, scopes } = await (dto.projectId
        ? this.integrations.saveForProject(apiWriter(caller), dto.projectId, token, version)
        : this.integrations.saveShared(apiWriter(caller), token, version));
      return { ...OK, accountLogin: login, scopes };
    }

    @Delete()
    @Operation(`Remove a ${name} token`, OkDto)
    async [remove](@CurrentCaller() caller: Caller, @Query() { projectId }: TokenOwnerQuery): Promise<OkDto> {
      await (projectId
        ? this.integrations.removeFromProject(apiWriter(caller), provider, projectId)
        : this.integrations.removeShared(apiWriter(caller), provider));
      return OK;
    }
  }
  return IntegrationsController;
}

function repositoryController(provider: CodeProvider): Type {
  const { name } = descriptionOf(provider);
  const [repositories, labels] = [`list${capitalised(provider)}Repositories`, `list${capitalised(provider)}Labels`];

  @Controller(`v1/integrations/${provider}`)
  class IntegrationsController {
    constructor(readonly lookups: TrackerLookups) {}

    @Get('repositories')
    @Operation(`List the repositories that the ${name} token can see`, RepositoryListDto, NEEDS_TOKEN)
    async [repositories](
      @CurrentCaller() { orgId }: Caller,
      @Query() { projectId }: TokenOwnerQuery,
    ): Promise<RepositoryListDto> {
      return { repositories: await this.lookups.repositories(orgId, provider, projectId) };
    }

    @Get('labels')
    @Operation("List a repository's labels", LabelListDto, NEEDS_TOKEN)
    async [labels](@CurrentCaller() { orgId }: Caller, @Query() { repo }: RepositoryQuery): Promise<LabelListDto> {
      return { labels: await this.lookups.repositoryLabels(orgId, provider, repo) };
    }
  }
  return IntegrationsController;
}

/** Each provider has a path of its own, so that other integrations can live beside them. One class name gives them one tag. */
export const INTEGRATION_CONTROLLERS = [
  IntegrationsController,
  ...TOKEN_PROVIDERS.map(tokenController),
  ...CODE_PROVIDERS.map(repositoryController),
];
