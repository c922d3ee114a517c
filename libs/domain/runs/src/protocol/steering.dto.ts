import { Field } from '#platform/http';
import type { SteeringProgress, SteerOutcome } from '#runner/executors';

export const STEER_OUTCOMES = ['accepted', 'delivered', 'undelivered', 'unconfirmed'] as const;

export class SteerOutcomeDto implements SteerOutcome {
  @Field.integer('The `seq` of its control.', { minimum: 1 })
  seq!: number;

  @Field.oneOf('`accepted`: the executor has it, for the agent to read after its next tool call.', STEER_OUTCOMES)
  status!: (typeof STEER_OUTCOMES)[number];

  @Field.string('Why it was not delivered, or may not have been.', { optional: true })
  detail?: string;
}

export class SteeringDto implements SteeringProgress {
  @Field.string('Why this run cannot be steered. Left out when it can.', { optional: true })
  obstacle?: string;

  @Field.objects('What has become of each text so far.', SteerOutcomeDto)
  outcomes!: SteerOutcomeDto[];
}
