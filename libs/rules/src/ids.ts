import { createHash, randomBytes } from 'node:crypto';

export function newId(prefix: string): string {
  return `${prefix}_${randomBytes(10).toString('hex')}`;
}

/** One name always gives the same id, however an editor encodes its accents and spaces. */
export function idFromName(prefix: string, name: string): string {
  return `${prefix}_${createHash('sha256').update(name.normalize('NFKC')).digest('hex').slice(0, 20)}`;
}
