const NAME = 'parallax.key';

const listeners = new Set<() => void>();
const announce = () => listeners.forEach((listener) => listener());

// Signing in or out in one tab does so in all.
addEventListener('storage', ({ key }) => (key === NAME || key === null) && announce());

let wasRefused = false;

/** The key that this browser is signed in with. */
export const storedKey = {
  read: () => localStorage.getItem(NAME),
  /** Whether the last key was forgotten because the server stopped accepting it. */
  wasRefused: () => wasRefused,
  save: (key: string) => {
    wasRefused = false;
    localStorage.setItem(NAME, key);
    announce();
  },
  forget: (why: 'signed-out' | 'refused') => {
    if (storedKey.read() === null) return;
    wasRefused = why === 'refused';
    localStorage.removeItem(NAME);
    announce();
  },
  subscribe: (listener: () => void) => {
    listeners.add(listener);
    return () => void listeners.delete(listener);
  },
};
