import { sql, type Sql } from '#platform/database';
import { refFrom } from '#sources/registry';

/** What follows the source's name in a ref: `#12` in `acme/shop#12`, and `-12` in `ENG-12`. */
export const NUMBER_PART = '[#-][0-9]+$';

/** Selects the ids of the items that have this ref. If none has, it selects those that it led to before a rename or a move. */
export function idsOfItemsCalled(orgId: string, ref: string): Sql {
  const lowered = ref.toLowerCase();
  const name = lowered.replace(new RegExp(NUMBER_PART), '');
  return sql`
    WITH present AS (SELECT id FROM items WHERE org_id = ${orgId} AND lower(snapshot->>'ref') = lower(${ref}))
    SELECT id FROM present
    UNION SELECT id FROM items
      WHERE NOT EXISTS (SELECT FROM present) AND org_id = ${orgId}
        AND former_refs <> '{}' AND former_refs @> ${[lowered]}::text[]
    UNION SELECT i.id FROM projects p JOIN items i ON i.org_id = p.org_id AND i.project_uid = p.uid
        AND lower(i.snapshot->>'ref') = lower(p.source->>'name') || ${lowered.slice(name.length)}::text
      WHERE NOT EXISTS (SELECT FROM present) AND p.org_id = ${orgId}
        AND lower(p.source->>'formerNames')::jsonb @> to_jsonb(${name}::text)`;
}

/** For a ref without its owner or repository, such as `shop#3`, `#3` or `3`: how the full ref ends. */
export function endingOf(ref: string): string | null {
  if (/^#?\d+$/.test(ref)) return `#${ref.replace('#', '')}`;
  return /^[^/#]+#\d+$/.test(ref) ? `/${ref.toLowerCase()}` : null;
}

/** Selects the ids of the items that a person may mean by a ref, a short ref or a URL. */
export function idsOfItemsMeant(orgId: string, typed: string): Sql {
  const ref = refFrom(typed.trim());
  const ending = sql`${endingOf(ref)}::text`;
  return sql`
    WITH called AS (${idsOfItemsCalled(orgId, ref)})
    SELECT id FROM called
    UNION SELECT id FROM items WHERE ${ending} IS NOT NULL AND NOT EXISTS (SELECT FROM called)
      AND org_id = ${orgId} AND right(lower(snapshot->>'ref'), length(${ending})) = ${ending}`;
}

/** For `items i`: its former refs, once its ref has become `ref`. A row that was only reserved had none. */
export function formerRefsAfter(ref: Sql): Sql {
  const before = sql`lower(i.snapshot->>'ref')`;
  return sql`CASE WHEN ${before} IN ('', lower(${ref})) OR ${before} = ANY(i.former_refs) THEN i.former_refs
    ELSE i.former_refs || ${before} END`;
}
