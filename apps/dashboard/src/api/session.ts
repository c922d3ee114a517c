import { createContext, use } from 'react';
import type { MeDto, Parallax } from '#sdk';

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

export const useReadOnly = () => useSession().me.key.readOnly;
