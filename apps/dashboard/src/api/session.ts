import { createContext, use } from 'react';
import type { MeDto, Parallax } from '#sdk';
import { hasRole, roleTooLow, type Role } from '#wording';

export interface Session {
  api: Parallax;
  /** The URL has no trailing slash. */
  apiUrl: string;
  me: MeDto;
  signOut: () => void;
}

export const SessionContext = createContext<Session | null>(null);

export function useSession(): Session {
  const session = use(SessionContext);
  if (!session) throw new Error('useSession needs <SignedIn> above it.');
  return session;
}

export const nameOfMe = ({ person, key }: MeDto) => (person ?? key).name;

/** The controls inside it are for this role and those above it. */
export const NeededRole = createContext<Role>('member');

function obstacleFor({ key, role }: MeDto, needed: Role): string | undefined {
  if (key.readOnly) return 'Your key is read-only.';
  return hasRole(role, needed) ? undefined : roleTooLow(role, needed);
}

/** Returns a function that says why the person may not use a control here, or undefined if they may. */
export function useObstacles(): (needed?: Role) => string | undefined {
  const { me } = useSession();
  const inherited = use(NeededRole);
  return (needed = inherited) => obstacleFor(me, needed);
}

export const useReadOnly = (needed?: Role) => !!useObstacles()(needed);
