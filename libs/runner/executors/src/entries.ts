import type { TranscriptEntry } from './executor.js';

export function notice(message: string): TranscriptEntry {
  return { kind: 'lifecycle', level: 'info', source: 'system', message };
}

export function warning(message: string): TranscriptEntry {
  return { kind: 'warning', level: 'warning', source: 'system', message };
}
