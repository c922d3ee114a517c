import { Field } from '#platform/http';
import { LANE_NAME, LANE_NAME_PROBLEM } from '#rules';
import { cardNumbers } from './card-input.dto.js';

export const MOST_INTEGRATED = 50;

const NAME = { optional: true, pattern: LANE_NAME, patternProblem: LANE_NAME_PROBLEM };

export class IntegrateDto {
  @cardNumbers('Their ancestors are added. By default, every verified card in review or done.') cards?: number[];
  @Field.string('Only lanes in this repository.', NAME) repository?: string;
  @Field.string("The branch is `parallax/integration/NAME`. The base branch's name by default.", NAME)
  name?: string;
  @Field.boolean('Push the branch afterwards.', { optional: true }) push?: boolean;
}

export class CardIntegrationDto {
  @Field.string("Follow it at `GET /v1/queue/{id}`. Its run's receipt has each merge.") requestId!: string;
  @cardNumbers('In the order of merging.', true) cards!: number[];
}
