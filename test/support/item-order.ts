/**
 * A save's pass goes by the items' ids, and a first poll stores its newest page first. This statement gives a project's
 * items new ids, in the order of their numbers.
 */
export const renumberItemsOf = ({ id }) => `
  WITH renumbered AS (
    SELECT id, nextval(pg_get_serial_sequence('items', 'id')) AS new_id
    FROM (SELECT id FROM items WHERE snapshot->>'projectId' = '${id}' ORDER BY snapshot->'number') sorted),
  moved AS (UPDATE items i SET id = new_id FROM renumbered r WHERE i.id = r.id)
  UPDATE events SET item_id = new_id FROM renumbered r WHERE item_id = r.id`;
