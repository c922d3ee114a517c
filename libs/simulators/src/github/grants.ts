export type Level = 'read' | 'write';
export type Permission = 'metadata' | 'issues' | 'pull_requests' | 'contents' | 'statuses' | 'actions' | 'checks';
export type Permissions = Partial<Record<Permission, Level>>;

/** GitHub offers Checks only to Apps. */
export type TokenPermissions = Omit<Permissions, 'checks'>;

/** What a token may do, within the role of its owner. */
export type Grant =
  | { kind: 'fine-grained'; permissions: TokenPermissions }
  | { kind: 'installation'; permissions: Permissions }
  | { kind: 'classic'; scopes: string[] };

/** The token that the getting started guide asks for. A test compares the two. */
export const GUIDE_PERMISSIONS: TokenPermissions = {
  issues: 'write',
  pull_requests: 'write',
  contents: 'read',
  statuses: 'read',
  actions: 'read',
};

/** What following a pull request to its merge needs. */
export const FOLLOW_PERMISSIONS: TokenPermissions = { ...GUIDE_PERMISSIONS, contents: 'write', actions: 'write' };

export const APP_PERMISSIONS: Permissions = { ...GUIDE_PERMISSIONS, checks: 'read' };

export function fineGrained(permissions: TokenPermissions): Grant {
  if ('checks' in permissions) throw new Error('A fine-grained token cannot have the Checks permission.');
  return { kind: 'fine-grained', permissions };
}

/** Reading a public repository needs no permission or scope. */
export function allows(grant: Grant, permission: Permission, level: Level, isPrivate: boolean): boolean {
  if (!isPrivate && level === 'read') return true;
  if (grant.kind === 'classic')
    return grant.scopes.includes('repo') || (!isPrivate && grant.scopes.includes('public_repo'));
  const held: Permissions = { metadata: 'read', ...grant.permissions };
  return held[permission] === 'write' || held[permission] === level;
}
