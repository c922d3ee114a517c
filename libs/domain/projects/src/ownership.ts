import { conflict } from '#platform/http';
import type { Owner } from './project.entity.js';

/** What the config file owns is read-only to the API, and the file leaves alone what the API made. */
export function assertOwner(what: string, row: { id: string; managedBy: Owner }, writer: Owner): void {
  if (row.managedBy === writer) return;
  const advice =
    writer === 'api'
      ? 'belongs to the config file. Change it there.'
      : 'was made through the API. Give the one in the config file another id, or delete the other first.';
  throw conflict(`managed_by_${row.managedBy}`, `The ${what} "${row.id}" ${advice}`);
}
