import { Field, OftenRepeated, OkDto, optional } from '#platform/http';

export class RunnerIdentityDto {
  @Field.string('Chosen by the runner and kept beside its journal, so a lost journal makes a new runner.', {
    pattern: /^rnr_[0-9a-f]{20}$/,
  })
  runnerId!: string;
}

/** Replaces the earlier one, so what is left out becomes unreported. */
@OftenRepeated
export class HeartbeatDto extends RunnerIdentityDto {
  @Field.time('When its process started.', optional)
  startedAt?: string;

  @Field.boolean('Whether Hermes answers for every enabled Hermes agent. Left out when it has none.', optional)
  hermesOk?: boolean;

  @Field.string('Which agents Hermes does not answer for, and why.', { optional: true, maxLength: 2000 })
  hermesDetail?: string;

  @Field.integer('Runs that it has taken and that are not over.', { optional: true, minimum: 0, maximum: 1_000_000 })
  activeRuns?: number;

  @Field.string('The last trouble that it logged.', { optional: true, maxLength: 2000 })
  lastError?: string;
}

export class HeartbeatTakenDto extends OkDto {
  @Field.number('When the next one is due.')
  heartbeatSeconds!: number;
}

/** What is left out stays as it was. */
export class AgentInventoryDto {
  @Field.string('An agent that this runner offers.', { minLength: 1, maxLength: 100 })
  profile!: string;

  @Field.string('The model that really serves it.', { optional: true, maxLength: 200 })
  model?: string;

  @Field.string("That model's provider.", { optional: true, maxLength: 200 })
  provider?: string;

  @Field.strings('Its enabled toolsets.', optional)
  toolsets?: string[];

  @Field.strings('Its skills.', optional)
  skills?: string[];
}

export class InventoryDto extends RunnerIdentityDto {
  @Field.objects('What the runner has found out about its agents.', AgentInventoryDto)
  agents!: AgentInventoryDto[];
}
