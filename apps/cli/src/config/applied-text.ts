import type { AppliedDto, AppliedEntryDto, FieldChangeDto } from '#sdk';
import { indented } from '../words.js';

const heading = (sign: string, { kind, id, name }: AppliedEntryDto) =>
  `${sign} ${kind === 'budgets' ? kind : `${kind} ${id}`}${name ? ` (${name})` : ''}`;

const linesOf = (value: string | null) => (value?.startsWith('"') ? (JSON.parse(value) as string).split('\n') : []);

/** Of a long text, such as a prompt, only the lines from the first difference to the last. */
function describeField({ path, before, after }: FieldChangeDto): string {
  const [old, fresh] = [linesOf(before), linesOf(after)];
  if (!old.length || !fresh.length || old.length + fresh.length === 2) {
    return `${path}: ${before ?? '(none)'} → ${after ?? '(none)'}`;
  }
  let line = 0;
  while (line < old.length && old[line] === fresh[line]) line++;
  while (old.length > line && fresh.length > line && old.at(-1) === fresh.at(-1)) {
    old.pop();
    fresh.pop();
  }
  const signed = (sign: string, lines: string[]) => lines.slice(line).map((text) => `  ${sign} ${text}`);
  return [`${path}, from its line ${line + 1}:`, ...signed('-', old), ...signed('+', fresh)].join('\n');
}

export function describeApplied({ dryRun, added, changed, removed, unchanged }: AppliedDto): string[] {
  const lines = [
    ...added.map((entry) => heading('+', entry)),
    ...changed.flatMap((entry) => [heading('~', entry), indented(entry.fields.map(describeField).join('\n'), '    ')]),
    ...removed.map((entry) => heading('-', entry)),
  ];
  const counts = Object.entries({ added, changed, removed, unchanged }).map(
    ([what, { length }]) => `${length} ${what}`,
  );
  return [lines.join('\n'), `${dryRun ? 'Dry run, so nothing was written' : 'Applied'}: ${counts.join(', ')}.`];
}
