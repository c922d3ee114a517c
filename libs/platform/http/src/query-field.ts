import { applyDecorators } from '@nestjs/common';
import { ApiProperty } from '@nestjs/swagger';
import { Transform } from 'class-transformer';
import * as is from 'class-validator';

const TIME = '$property must be a time such as 2026-01-31T09:00:00Z';

/** Optional fields of a query string, where everything arrives as text. */
export const QueryField = {
  /** Repeated, or separated by commas. */
  severalOf: (description: string, values: readonly string[]) =>
    applyDecorators(
      ApiProperty({ description, required: false, type: 'array', items: { type: 'string', enum: [...values] } }),
      Transform(({ value }) => [value].flat().flatMap((text) => String(text).split(','))),
      is.IsOptional(),
      is.IsIn(values, { each: true, message: `$property must be some of ${values.join(', ')}` }),
    ),
  time: (description: string) =>
    applyDecorators(
      ApiProperty({ description, required: false, type: String, format: 'date-time' }),
      Transform(({ value }: { value: unknown }) => (is.isRFC3339(value) ? new Date(String(value)) : value)),
      is.IsOptional(),
      is.IsDate({ message: TIME }),
    ),
};
