import { PickType } from '@nestjs/swagger';
import { Field } from '#platform/http';
import { APPROVAL_CHOICES } from './protocol/protocol.dto.js';

const words = { maxLength: 8000, notBlank: true };

class MeantQuestionDto {
  @Field.string('The `id` of the question that you read. If the run has moved on to another, the answer is refused.', {
    optional: true,
  })
  approvalId?: string;
}

export class AnswerDto extends MeantQuestionDto {
  @Field.oneOf('The answer.', APPROVAL_CHOICES) choice!: (typeof APPROVAL_CHOICES)[number];
}

export class AnsweredDto extends PickType(AnswerDto, ['choice']) {
  @Field.string("The run's id.") queued!: string;
}

export class ClarificationDto extends MeantQuestionDto {
  @Field.string('One of the choices, several with commas between them, or words of your own.', words) answer!: string;
}

export class ClarifiedDto extends PickType(ClarificationDto, ['answer']) {
  @Field.string("The run's id.") queued!: string;
}

export class SteerDto {
  @Field.string('What to tell the agent.', words) text!: string;
}

export class SteeredDto {
  @Field.string("The run's id.") queued!: string;
  @Field.integer("Names it among the run's `steers`, which tell what became of it.") seq!: number;
}
