import { toProblemDto } from '#pipeline/routing';
import { invalid, notFound } from '#platform/http';
import {
  answersSchema,
  fillTemplate,
  parseRoute,
  parseWith,
  placeholdersIn,
  ROUTE_TEMPLATES,
  unknownAnswers,
  under,
} from '#rules';
import type { FilledTemplateDto } from './catalog.dto.js';

export function filledTemplate(id: string, values: unknown): FilledTemplateDto {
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
