import { Field } from '#platform/http';
import type { Effect } from './effect.entity.js';

export class AttemptDto {
  @Field.integer('The first is 1. One that a crash cut off leaves a gap.') number!: number;
  @Field.time('When it began.') at!: Date;
  @Field.string('Why it failed. Null for one that landed, or is under way.', { nullable: true }) error!: string | null;
}

/** Only failures are stored one by one, so a write that lands at once costs no further query. */
export function attemptsOf({ attempts, attemptedAt, failedAttempts }: Effect): AttemptDto[] {
  const failed = failedAttempts.map(({ number, at, error }) => ({ number, at: new Date(at), error }));
  const latestFailed = failed.at(-1)?.number === attempts;
  return !attemptedAt || latestFailed ? failed : [...failed, { number: attempts, at: attemptedAt, error: null }];
}
