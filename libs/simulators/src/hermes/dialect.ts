/** A: up to 0.20, as 0.19.0 behaves. B-early: 0.21. B: 0.22.2. C: 0.22.3 and later. */
export type HermesDialect = 'A' | 'B-early' | 'B' | 'C';

export const VERSIONS: Record<HermesDialect, string> = {
  A: '0.19.0',
  'B-early': '0.21.2',
  B: '0.22.2',
  C: '0.22.3',
};

/** Dialects B and C replay their streams, report the runtime, and fail a run that uses up its turns. */
export function isDialectBOrC(dialect: HermesDialect): boolean {
  return dialect === 'B' || dialect === 'C';
}
