import { applyDecorators, HttpCode, type Type } from '@nestjs/common';
import { ApiOperation, ApiResponse } from '@nestjs/swagger';
import { Field } from './field.js';

export class ProblemDto {
  @Field.string('The field, such as `match.labels.any[0]`.')
  path!: string;

  @Field.string('What is wrong with it.')
  message!: string;
}

export class ErrorDto {
  @Field.string('What went wrong, for people.')
  error!: string;

  @Field.string('A stable name for it, for programs.')
  code!: string;

  @Field.objects('Every problem with the request, by field.', ProblemDto, { optional: true })
  details?: ProblemDto[];
}

export class OkDto {
  @Field.boolean('Always true.')
  ok!: boolean;
}

export const OK: OkDto = { ok: true };

export const REFUSED = ApiResponse({ status: '4XX', type: ErrorDto, description: 'Refused. Nothing was changed.' });

/** Describes an endpoint and sets its success status. The method's name becomes its name in the SDK. */
export function Operation(
  summary: string,
  type: Type,
  { status = 200, description }: { status?: number; description?: string } = {},
): MethodDecorator {
  return applyDecorators(
    HttpCode(status),
    ApiOperation({ summary, description }),
    ApiResponse({ status, type, description: 'Success.' }),
    REFUSED,
  );
}
