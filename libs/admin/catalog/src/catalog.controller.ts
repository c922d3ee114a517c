import { Body, Controller, Get, Param, Post } from '@nestjs/common';
import { toProblemDto } from '#pipeline/routing';
import { Requires } from '#platform/access';
import { invalid, notFound, Operation } from '#platform/http';
import {
  answersSchema,
  DEFAULT_GUARD,
  fillTemplate,
  MARKER_LABELS,
  parseRoute,
  parseWith,
  placeholdersIn,
  PROMPT_TEMPLATES,
  PROMPT_VARIABLES,
  ROUTE_TEMPLATES,
  under,
  unknownAnswers,
} from '#rules';
import {
  FilledTemplateDto,
  FillTemplateDto,
  PromptTemplateListDto,
  ReservedLabelsDto,
  RouteTemplateListDto,
} from './catalog.dto.js';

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

function filledTemplate(id: string, values: unknown): FilledTemplateDto {
  const template = ROUTE_TEMPLATES.find((candidate) => candidate.id === id);
  if (!template) throw notFound('template', id);
  const answers = parseWith(answersSchema, values);
  if (!answers.ok) throw invalid(under(['values'], answers.problems));
  const stray = unknownAnswers(template, answers.value);
  if (stray.length) throw invalid(under(['values'], stray));

  const route = fillTemplate(template, answers.value);
  const parsed = parseRoute(route);
  return { route, unanswered: placeholdersIn(route), problems: parsed.ok ? [] : parsed.problems.map(toProblemDto) };
}
