import { Field, nullable } from '#platform/http';

export class BacktestDto {
  @Field.schemas(
    'The draft. Each replaces the route with its id, or is added. One without an id gets it from its name.',
    'RouteInput',
  )
  routes!: object[];

  @Field.string('How far back: such as `90m`, `12h`, `30d` or `4w`, or an ISO time. `30d` by default.', {
    optional: true,
    maxLength: 40,
  })
  since?: string;

  @Field.boolean('Leave out every route that the draft does not have.', { optional: true })
  prune?: boolean;
}

export class BacktestRunDto {
  @Field.string('Its route.') routeId!: string;
  @Field.string('Its agent.') agent!: string;
}

export class DifferenceDto {
  @Field.oneOf('What the draft does to the run.', ['appears', 'vanishes', 'changes']) kind!: string;
  @Field.integer('The event that starts it.') eventId!: number;
  @Field.time('When that was.') at!: Date;
  @Field.string('The item.') ref!: string;
  @Field.string('Its title.') title!: string;
  @Field.object('What happened.', BacktestRunDto, nullable) before!: BacktestRunDto | null;
  @Field.object('What would have.', BacktestRunDto, nullable) after!: BacktestRunDto | null;
}

export class BacktestResultDto {
  @Field.time('The start of the period.') since!: Date;
  @Field.integer('How many events were replayed.') events!: number;
  @Field.integer('For how many of them the draft decides otherwise.') differingDecisions!: number;
  @Field.integer('Runs that stay as they were.') unchanged!: number;
  @Field.integer('Runs that the draft adds.') appear!: number;
  @Field.integer('Runs that it takes away.') vanish!: number;
  @Field.integer('Runs that go to another agent or route.') change!: number;
  @Field.number("How much more, or less, it would have cost, by the mean cost of each agent's past runs.")
  costChangeUsd!: number;
  @Field.integer('How many of the differing runs are left out of that, as their agent never reported a cost.')
  unpriced!: number;
  @Field.objects('The latest 500, newest first.', DifferenceDto) differences!: DifferenceDto[];
}
