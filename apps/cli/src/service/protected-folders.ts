import { realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve, sep } from 'node:path';

const PROTECTED = ['Desktop', 'Documents', 'Downloads', 'Library/Mobile Documents', 'Library/CloudStorage'];

/** The path is put in lower case, since a Mac's disk usually ignores case. */
function canonical(path: string): string {
  try {
    return realpathSync(path).toLowerCase() + sep;
  } catch {
    return resolve(path).toLowerCase() + sep;
  }
}

/** macOS lets a terminal into these folders, so preflight passes, and then denies them to a launch agent. */
export function protectedFolderWarning(paths: string[], node: string): string | undefined {
  const folders = PROTECTED.map((name) => canonical(join(homedir(), name)));
  const denied = [...new Set(paths)].filter((path) => folders.some((folder) => canonical(path).startsWith(folder)));
  if (!denied.length) return undefined;
  return (
    `Warning: macOS keeps a launch agent out of Desktop, Documents, Downloads and cloud drives, so runs may be denied ${denied.join(', ')}. ` +
    `Move that elsewhere, such as to ~/code, or give ${node} Full Disk Access in System Settings.`
  );
}
