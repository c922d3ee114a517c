import { applyDecorators, type Type as Class } from '@nestjs/common';
import { ApiProperty } from '@nestjs/swagger';
import { Transform, Type } from 'class-transformer';
import * as is from 'class-validator';

interface Presence {
  /** May be left out. In a request, null counts as left out. */
  optional?: boolean;
  /** Always present in a response, but may be null. */
  nullable?: boolean;
}

export const optional = { optional: true };
export const nullable = { nullable: true };

interface Range {
  minimum?: number;
  maximum?: number;
}

interface Text {
  minLength?: number;
  maxLength?: number;
  pattern?: RegExp;
  notBlank?: boolean;
}

type Check = PropertyDecorator | false | undefined;

function field(description: string, presence: Presence, schema: object, checks: Check[]): PropertyDecorator {
  const { optional, nullable } = presence;
  return applyDecorators(
    ApiProperty({ description, required: !optional, ...(nullable && { nullable }), ...schema }),
    optional || nullable ? is.IsOptional() : is.IsDefined({ message: '$property is required' }),
    ...checks.filter((check) => !!check),
  );
}

function numeric(type: string, isType: PropertyDecorator) {
  return (description: string, { minimum, maximum, ...presence }: Presence & Range = {}) =>
    field(description, presence, { type, minimum, maximum }, [
      isType,
      minimum !== undefined && is.Min(minimum),
      maximum !== undefined && is.Max(maximum),
    ]);
}

/** Declares a DTO field once, for both the OpenAPI document and validation, so that the two cannot drift. */
export const Field = {
  string(description: string, options: Presence & Text = {}) {
    const { minLength, maxLength, pattern, notBlank } = options;
    return field(description, options, { type: String, minLength, maxLength, pattern: pattern?.source }, [
      is.IsString(),
      minLength !== undefined && is.MinLength(minLength),
      maxLength !== undefined && is.MaxLength(maxLength),
      pattern && is.Matches(pattern),
      notBlank && is.Matches(/\S/, { message: '$property must not be blank' }),
    ]);
  },
  integer: numeric('integer', is.IsInt()),
  number: numeric('number', is.IsNumber()),
  boolean: (description: string, presence: Presence = {}) =>
    field(description, presence, { type: Boolean }, [is.IsBoolean()]),
  time: (description: string, presence: Presence = {}) =>
    field(description, presence, { type: String, format: 'date-time' }, [
      is.IsRFC3339(),
      is.IsISO8601({ strict: true }),
    ]),
  oneOf: (description: string, values: readonly string[], presence: Presence = {}) =>
    field(description, presence, { type: String, enum: values }, [is.IsIn(values)]),
  strings: (description: string, presence: Presence = {}) =>
    field(description, presence, { type: [String] }, [is.IsArray(), is.IsString({ each: true })]),
  /** For responses only: the values are not checked. */
  stringsByName: (description: string, presence: Presence = {}) =>
    field(description, presence, { type: Object, additionalProperties: { type: 'string' } }, [is.IsObject()]),
  object: (description: string, dto: Class, presence: Presence = {}) =>
    field(description, presence, { type: dto }, [is.IsObject(), is.ValidateNested(), Type(() => dto)]),
  objects: (description: string, dto: Class, presence: Presence = {}) =>
    field(description, presence, { type: [dto] }, [is.IsArray(), is.ValidateNested({ each: true }), Type(() => dto)]),
  /** A schema that is shared with the config file and registered by name. Its own parser validates it. */
  schema: (description: string, name: string, presence: Presence = {}) =>
    field(description, presence, { allOf: [schemaRef(name)] }, [is.IsObject()]),
  schemas: (description: string, name: string, presence: Presence = {}) =>
    field(description, presence, { type: 'array', items: schemaRef(name) }, [is.IsArray()]),
};

export function schemaRef(name: string): { $ref: string } {
  return { $ref: `#/components/schemas/${name}` };
}

const TIME = '$property must be a time such as 2026-01-31T09:00:00Z';

/** Optional fields of a query string, where everything arrives as text. */
export const QueryField = {
  integer: (description: string, range: Range) =>
    applyDecorators(
      Field.integer(description, { ...optional, ...range }),
      Type(() => Number),
    ),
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
