import { ValidationPipe, type ValidationError } from '@nestjs/common';
import { getMetadataStorage } from 'class-validator';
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

/** Reports every bad field by path, and refuses unknown ones rather than ignoring them. */
export const validationPipe = new ValidationPipe({
  transform: true,
  whitelist: true,
  forbidNonWhitelisted: true,
  stopAtFirstError: true,
  validationError: { target: true },
  exceptionFactory: (errors) => invalid(toProblems(errors, [])),
});
