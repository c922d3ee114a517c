import { CircleCheck, CircleMinus, CircleX } from 'lucide-react';
import type { SlackDto, TestResultDto } from '#sdk';
import type { StatusStyle } from '../../ui/status.js';

export function destinationStyleOf({ enabled, lastError }: Pick<SlackDto, 'enabled' | 'lastError'>): StatusStyle {
  if (!enabled) return { label: 'Off', tone: 'quiet', icon: CircleMinus, meaning: 'It is told nothing.' };
  return lastError
    ? { label: 'Failing', tone: 'bad', icon: CircleX, meaning: lastError }
    : { label: 'On', tone: 'good', icon: CircleCheck };
}

/** The API answers 200 for a test that the receiver refused, and that must not look like a success. */
export async function throwIfRefused(test: Promise<TestResultDto>): Promise<void> {
  const { ok, error } = await test;
  if (!ok) throw new Error(error ?? 'The test was not received.');
}
