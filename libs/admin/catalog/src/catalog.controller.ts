import { Body, Controller, Get, Param, Post } from '@nestjs/common';
import { Requires } from '#platform/access';
import { Operation } from '#platform/http';
import { DEFAULT_GUARD, MARKER_LABELS, PROMPT_TEMPLATES, PROMPT_VARIABLES, ROUTE_TEMPLATES } from '#rules';
import {
  FilledTemplateDto,
  FillTemplateDto,
  PromptTemplateListDto,
  ReservedLabelsDto,
  RouteTemplateListDto,
} from './catalog.dto.js';
import { filledTemplate } from './filled-template.js';

/** The catalogs are part of the program, and so the same for every organization. */
@Controller('v1')
export class CatalogController {
  @Get('route-templates')
  @Operation('List route templates', RouteTemplateListDto)
  listRouteTemplates(): RouteTemplateListDto {
    return { templates: ROUTE_TEMPLATES, defaultGuard: DEFAULT_GUARD };
  }

  @Post('route-templates/:id/fill')
  @Requires('reader')
  @Operation("Fill in a template's tokens, storing nothing", FilledTemplateDto)
  fillRouteTemplate(@Param('id') id: string, @Body() dto: FillTemplateDto): FilledTemplateDto {
    return filledTemplate(id, dto.values);
  }

  @Get('prompt-templates')
  @Operation('List starter prompts, and the variables of a prompt', PromptTemplateListDto)
  listPromptTemplates(): PromptTemplateListDto {
    return { templates: PROMPT_TEMPLATES, variables: PROMPT_VARIABLES };
  }

  @Get('reserved-labels')
  @Operation('List the labels that Parallax keeps for itself', ReservedLabelsDto)
  listReservedLabels(): ReservedLabelsDto {
    return { labels: MARKER_LABELS, defaultGuard: DEFAULT_GUARD };
  }
}
