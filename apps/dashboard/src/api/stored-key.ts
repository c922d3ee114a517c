const NAME = 'parallax.key';

const listeners = new Set<() => void>();
const announce = () => listeners.forEach((listener) => listener());

// Signing in or out in one tab does so in all.
addEventListener('storage', ({ key }) => (key === NAME || key === null) && announce());

type Refusal = 'expired' | 'refused';

let refusal: Refusal | undefined;

/** What the page sends as its bearer: the half of a session that is not in the cookie, or a whole key. */
export const storedKey = {
  read: () => localStorage.getItem(NAME),
  /** Why the server stopped accepting the last key, if that is why it was forgotten. */
  refusal: () => refusal,
  save: (key: string) => {
    refusal = undefined;
    localStorage.setItem(NAME, key);
    announce();
  },
  forget: (why: 'signed-out' | Refusal) => {
    if (storedKey.read() === null) return;
    refusal = why === 'signed-out' ? undefined : why;
    localStorage.removeItem(NAME);
    announce();
  },
  subscribe: (listener: () => void) => {
    listeners.add(listener);
    return () => void listeners.delete(listener);
  },
};
