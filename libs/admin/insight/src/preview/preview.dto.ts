import { EventDto, VerdictDto } from '#pipeline/routing';
import { Field, nullable, ProblemDto } from '#platform/http';

export class RoutePreviewDto {
  @Field.schema('The draft.', 'RouteInput') route!: object;
  @Field.string("A stored item of one of the route's projects. Without one, the draft is only checked.", {
    optional: true,
  })
  ref?: string;
}

export class TrialDto {
  @Field.boolean('Whether every clause holds. Claims, trust and other routes are for explain and backtest.')
  matched!: boolean;
  @Field.objects('One for each clause.', VerdictDto) verdicts!: VerdictDto[];
  @Field.string('What the agent would get, matched or not. Null when it would be too long.', nullable)
  prompt!: string | null;
  @Field.object('The recent event of the item that supplied its change, comment or payload.', EventDto, nullable)
  event!: EventDto | null;
}

export class RoutePreviewResultDto {
  @Field.objects('What would stop a save.', ProblemDto) problems!: ProblemDto[];
  @Field.objects('What looks like a mistake, but would not.', ProblemDto) warnings!: ProblemDto[];
  @Field.object('Null without a `ref`, or when there are problems.', TrialDto, nullable) trial!: TrialDto | null;
}
