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
  /** What text that misses `pattern` is told, such as "must be 64 hex digits". */
  patternProblem?: string;
  notBlank?: boolean;
}

/** The words match those of `parseWith`, and forms turn a bound into their own unit, so keep them alike. */
const must = (words: string) => ({ message: `$property must ${words}` });

const amount = (bound: number) => bound.toLocaleString('en-US');

export const atMostEntries = (most: number) => is.ArrayMaxSize(most, must(`be at most ${amount(most)} entries`));

const TIME = must('be a time such as 2026-01-31T09:00:00Z');

const isList = is.IsArray(must('be a list'));
const isObject = is.IsObject(must('be an object'));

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
      minimum !== undefined && is.Min(minimum, must(`be at least ${amount(minimum)}`)),
      maximum !== undefined && is.Max(maximum, must(`be at most ${amount(maximum)}`)),
    ]);
}

/** Declares a DTO field once, for both the OpenAPI document and validation, so that the two cannot drift. */
export const Field = {
  string(description: string, options: Presence & Text = {}) {
    const { minLength, maxLength, pattern, patternProblem = 'is not in the right form', notBlank } = options;
    return field(description, options, { type: String, minLength, maxLength, pattern: pattern?.source }, [
      is.IsString(must('be text')),
      minLength !== undefined &&
        is.MinLength(minLength, must(minLength === 1 ? 'not be empty' : `be at least ${minLength} characters`)),
      maxLength !== undefined && is.MaxLength(maxLength, must(`be at most ${amount(maxLength)} characters`)),
      pattern && is.Matches(pattern, { message: `$property ${patternProblem}` }),
      notBlank && is.Matches(/\S/, must('not be blank')),
    ]);
  },
  integer: numeric('integer', is.IsInt(must('be a whole number'))),
  number: numeric('number', is.IsNumber({}, must('be a number'))),
  boolean: (description: string, presence: Presence = {}) =>
    field(description, presence, { type: Boolean }, [is.IsBoolean(must('be true or false'))]),
  time: (description: string, presence: Presence = {}) =>
    field(description, presence, { type: String, format: 'date-time' }, [
      is.IsRFC3339(TIME),
      is.IsISO8601({ strict: true }, TIME),
    ]),
  oneOf: (description: string, values: readonly string[], presence: Presence = {}) =>
    field(description, presence, { type: String, enum: values }, [
      is.IsIn(values, must(`be one of ${values.join(', ')}`)),
    ]),
  strings: (description: string, presence: Presence = {}) =>
    field(description, presence, { type: [String] }, [isList, is.IsString({ each: true, ...must('each be text') })]),
  /** For responses only: the values are not checked. */
  stringsByName: (description: string, presence: Presence = {}) =>
    field(description, presence, { type: Object, additionalProperties: { type: 'string' } }, [isObject]),
  object: (description: string, dto: Class, presence: Presence = {}) =>
    field(description, presence, { type: dto }, [isObject, is.ValidateNested(), Type(() => dto)]),
  objects: (description: string, dto: Class, presence: Presence = {}) =>
    field(description, presence, { type: [dto] }, [isList, is.ValidateNested({ each: true }), Type(() => dto)]),
  /** A schema that is shared with the config file and registered by name. Its own parser validates it. */
  schema: (description: string, name: string, presence: Presence = {}) =>
    field(description, presence, { allOf: [schemaRef(name)] }, [isObject]),
  schemas: (description: string, name: string, presence: Presence = {}) =>
    field(description, presence, { type: 'array', items: schemaRef(name) }, [isList]),
};

export function schemaRef(name: string): { $ref: string } {
  return { $ref: `#/components/schemas/${name}` };
}

/** Optional fields of a query string, where everything arrives as text. */
export const QueryField = {
  integer: (description: string, range: Range) =>
    applyDecorators(
      Field.integer(description, { ...optional, ...range }),
      Type(() => Number),
    ),
  boolean: (description: string) =>
    applyDecorators(
      Field.boolean(description, optional),
      Transform(({ value }: { value: unknown }) => (value === 'true' || value === 'false' ? value === 'true' : value)),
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
      is.IsDate(TIME),
    ),
};
