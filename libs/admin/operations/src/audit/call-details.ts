import { formatPath, type Path } from '#rules';
import type { AuditDetailDto } from './audit.controller.js';

/**
 * The fields whose text may be recorded. Any other text could be a secret, such as a webhook's URL, so a field that
 * is not named here is safe by default.
 */
const PLAIN_FIELD =
  /^(ids?|\w+Ids?|queued|name|title|reason|ref|type|provider|scope|status|choice|events|profile|agentProfile|since|until)$/;

const WITHHELD = '[not recorded]';
const MOST_DETAILS = 100;

const isText = (value: unknown) => typeof value === 'string';

function flatten(value: unknown, path: Path): AuditDetailDto[] {
  if (value === undefined) return [];
  const isTextual = isText(value) || (Array.isArray(value) && value.every(isText));
  if (!isTextual && value instanceof Object) {
    return Object.entries(value).flatMap(([key, inner]) =>
      flatten(inner, [...path, Array.isArray(value) ? Number(key) : key]),
    );
  }
  const isShown = !isTextual || PLAIN_FIELD.test(String(path.at(-1)));
  return [{ path: formatPath(path), value: isShown ? JSON.stringify(value) : WITHHELD }];
}

/** Lists what a call asked for, and the ids and counts in its answer, which say what it made or changed. */
export function callDetails(asked: object, answer: unknown): AuditDetailDto[] {
  const headline = Object.entries(Object(answer) as object).flatMap(([field, value]: [string, unknown]) => {
    if (field === 'ok' || value === null) return [];
    if (value instanceof Object) return flatten((value as { id?: unknown }).id, ['answer', field, 'id']);
    return flatten(value, ['answer', field]);
  });
  return [...flatten(asked, []).slice(0, MOST_DETAILS), ...headline.filter(({ value }) => value !== WITHHELD)];
}
