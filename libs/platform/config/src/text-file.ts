import { readFileSync, statSync } from 'node:fs';
import { messageOf } from '#rules';
import { SetupError } from './errors.js';

export const LARGEST_FILE = 5 * 1024 * 1024;

/** Reads UTF-8, with or without a BOM. A failure says "Cannot read `what` `path`". */
export function readTextFile(path: string, what: string): string {
  try {
    if (statSync(path).size > LARGEST_FILE) throw new Error('it is larger than the limit of 5 MiB');
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path));
  } catch (error) {
    throw new SetupError(`Cannot read ${what} ${path}: ${messageOf(error)}`);
  }
}
