import { homedir } from 'node:os';

/** Replaces a leading `~` with the home folder, as a shell does. */
export const expandHome = (path: string, home = homedir()) => path.replace(/^~(?=$|\/)/, () => home);
