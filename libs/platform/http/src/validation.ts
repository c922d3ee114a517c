import { ValidationPipe, type ArgumentMetadata, type Type, type ValidationError } from '@nestjs/common';
import { getMetadataStorage } from 'class-validator';
import { LRUCache } from 'lru-cache';
import { invalid, suggest, type Path, type Problem } from '#rules';

function fieldsOf({ constructor }: object): string[] {
  const rules = getMetadataStorage().getTargetValidationMetadatas(constructor, '', true, false);
  return rules.map(({ propertyName }) => propertyName);
}

function toProblems(errors: ValidationError[], parent: Path): Problem[] {
  return errors.flatMap(({ property, constraints = {}, children = [], target = {} }) => {
    const path = [...parent, /^\d+$/.test(property) ? Number(property) : property];
    const messages = constraints.whitelistValidation
      ? [`is not a known field.${suggest(property, fieldsOf(target))}`]
      : Object.values(constraints).map((message) => message.replace(`${property} `, ''));
    return [...messages.map((message) => ({ path, message })), ...toProblems(children, path)];
  });
}

const oftenRepeated = new Set<Type | undefined>();

/** Marks a body that clients send unchanged again and again. Its repeats share one result, which handlers may not change. */
export const OftenRepeated = (dto: Type): void => void oftenRepeated.add(dto);

class RememberingPipe extends ValidationPipe {
  /** The accepted bodies, by their type and text. The sizes count characters. */
  private readonly accepted = new LRUCache<string, object>({
    maxSize: 1_000_000,
    maxEntrySize: 1000,
    sizeCalculation: (_body, key) => key.length,
  });

  override async transform(value: unknown, metadata: ArgumentMetadata): Promise<unknown> {
    if (!oftenRepeated.has(metadata.metatype)) return super.transform(value, metadata);
    const key = `${metadata.metatype?.name} ${JSON.stringify(value)}`;
    const body = this.accepted.get(key) ?? Object.freeze((await super.transform(value, metadata)) as object);
    this.accepted.set(key, body);
    return body;
  }
}

/** Reports every bad field by path, and refuses unknown ones rather than ignoring them. */
export const validationPipe = new RememberingPipe({
  transform: true,
  whitelist: true,
  forbidNonWhitelisted: true,
  stopAtFirstError: true,
  validationError: { target: true },
  exceptionFactory: (errors) => invalid(toProblems(errors, [])),
});
