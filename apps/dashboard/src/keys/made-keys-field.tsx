import type { KeyDto } from '#sdk';
import { counted, hasKeyEnded, keysMadeBy } from '#wording';
import { useKeys } from '../api/lists.js';
import { CheckField } from '../forms/fields.js';
import { quoted } from '../ui/format.js';

/** Offers to revoke the keys that a person or a key made. `endsAnyway` marks those that need no offer. */
export function MadeKeysField({ makerId, endsAnyway }: { makerId: string; endsAnyway?: (key: KeyDto) => boolean }) {
  const made = keysMadeBy(useKeys().data ?? [], [makerId]).filter((key) => !hasKeyEnded(key) && !endsAnyway?.(key));
  if (!made.length) return null;
  return (
    <CheckField
      path="withKeys"
      label={`Also revoke ${counted(made.length, 'key')} made with that access`}
      hint={`${made.map(({ name }) => quoted(name)).join(', ')}. Whatever uses one, such as a runner, would stop.`}
    />
  );
}
