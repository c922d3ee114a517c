import { PauseTargetDto, RequestDto } from '#pipeline/agent-lock';
import { VerdictDto } from '#pipeline/routing';
import { Field, nullable } from '#platform/http';

export class ExplainQuery {
  @Field.string("Such as `acme/shop#12`, `shop#12`, `#12` or `ENG-12`, or the item's URL.", {
    minLength: 1,
    maxLength: 2000,
  })
  ref!: string;
  @Field.string('Only as this project sees it.', { optional: true }) projectId?: string;
}

export const REMEDIES = ['run', 'release', 'drop', 'resume', 'poll'] as const;
export type Remedy = (typeof REMEDIES)[number];

export class FindingDto {
  @Field.string('One word, such as `duplicate`, `untrusted` or `agent-busy`.') code!: string;
  @Field.string('What is the matter.') reason!: string;
  @Field.string('What to do about it.') advice!: string;
  @Field.oneOf(
    'The call that follows the advice: run the route, release or drop `request`, resume `paused`, or poll.',
    REMEDIES,
    nullable,
  )
  remedy!: Remedy | null;
  @Field.object('The request that it is about.', RequestDto, nullable) request!: RequestDto | null;
  @Field.object('What to resume.', PauseTargetDto, nullable) paused!: PauseTargetDto | null;
}

export class RouteExplanationDto {
  @Field.string('The route.') routeId!: string;
  @Field.string('Its name.') routeName!: string;
  @Field.boolean('Whether every clause holds.') matched!: boolean;
  @Field.objects('Each clause, against the item as stored and the latest event that concerned the route.', VerdictDto)
  verdicts!: VerdictDto[];
  @Field.objects('Whatever else is in the way.', FindingDto) obstacles!: FindingDto[];
}

export class ItemExplanationDto {
  @Field.string('The project that has the item.') projectId!: string;
  @Field.string('The item.') ref!: string;
  @Field.string('Its title.') title!: string;
  @Field.string('Its page.') url!: string;
  @Field.string('Its state.') state!: string;
  @Field.strings('Its labels, markers included.') labels!: string[];
  @Field.objects('What concerns every route, such as a failing poll.', FindingDto) notes!: FindingDto[];
  @Field.objects('Those that match first, each group in selection order. At most 200.', RouteExplanationDto)
  routes!: RouteExplanationDto[];
  @Field.integer('How many routes the project has.') routeCount!: number;
}

export class ExplanationDto {
  @Field.string('The ref that was looked up.') ref!: string;
  @Field.objects('One for each project that has the item. At most 50.', ItemExplanationDto)
  items!: ItemExplanationDto[];
  @Field.objects('When no project has it: why not.', FindingDto) unseen!: FindingDto[];
}
