import { Field, optional, QueryField } from '#platform/http';

export const MESSAGE_KINDS = ['person', 'agent', 'notice'] as const;
export const CATCH_UP = 50;

const READER = { optional: true, notBlank: true, maxLength: 100 };

export class MessageDto {
  @Field.string('`@profile` for an agent, or the name of a room.') channel!: string;
  @Field.integer('Counts from 1 within the channel, in the order of commits.') seq!: number;
  @Field.oneOf('A `notice` is from Parallax itself, and starts no route.', MESSAGE_KINDS)
  kind!: (typeof MESSAGE_KINDS)[number];
  @Field.string("A key's name, or an agent.") author!: string;
  @Field.string('The run that wrote it.', { nullable: true }) runId!: string | null;
  @Field.string('Its text.') body!: string;
  @Field.time('When.') createdAt!: Date;
}

export class MessageCreateDto {
  @Field.string('Up to 64 KiB.', { notBlank: true }) body!: string;
  @Field.string(
    'A repeat with the same one posts nothing, and gives the first message. Prefer the Idempotency-Key header.',
    {
      optional: true,
      minLength: 1,
      maxLength: 100,
    },
  )
  idempotencyKey?: string;
}

export class OneMessageDto {
  @Field.object('The message.', MessageDto) message!: MessageDto;
}

export class ChannelDto {
  @Field.string('`@profile` for an agent, or the name of a room.') name!: string;
  @Field.oneOf('Which.', ['agent', 'room']) kind!: 'agent' | 'room';
  @Field.integer('Of its latest message, or 0.') lastSeq!: number;
  @Field.time('When that was sent.', { nullable: true }) lastMessageAt!: Date | null;
  @Field.strings('Who has its stream open.') listeners!: string[];
}

export class ChannelListDto {
  @Field.objects("Each agent's, then the rooms, by name.", ChannelDto) channels!: ChannelDto[];
}

export class CatchUpQuery {
  @Field.string('A name under which the server remembers where you stopped. A new one starts from now.', READER)
  reader?: string;

  @QueryField.integer('Begin after this `seq`, whatever is remembered.', { minimum: 0, maximum: 2 ** 50 })
  after?: number;

  @QueryField.integer('How many of the newest to catch up on. 50 by default.', { minimum: 1, maximum: 200 })
  limit?: number;
}

export class MessageQuery extends CatchUpQuery {
  @QueryField.integer('Only messages before this `seq`, to page back. Not with `reader`.', {
    minimum: 1,
    maximum: 2 ** 50,
  })
  before?: number;
}

export class ChannelStreamQuery extends CatchUpQuery {
  @Field.oneOf(
    "Who moves the reader's place: the server as it sends, which is the default, or you.",
    ['server', 'client'],
    optional,
  )
  savedBy?: 'server' | 'client';
}

export class MessageListDto {
  @Field.string("The channel's full name.") channel!: string;
  @Field.objects('The newest that were asked for, oldest first.', MessageDto) messages!: MessageDto[];
  @Field.integer('How many older ones were passed over.') skipped!: number;
  @Field.integer('The `after` with which to go on.') position!: number;
}

export class MessageWaitDto {
  @Field.integer('The latest message that it is about.') seq!: number;
  @Field.string("`routing`, `no-route`, `skipped`, `dropped`, `running`, or a request's `waitingFor`.") code!: string;
  @Field.string('The same, as a sentence.') text!: string;
  @Field.string('The request that waits, or was dropped.', { nullable: true }) requestId!: string | null;
  @Field.string('The run that is working on it.', { nullable: true }) runId!: string | null;
}

export class MessageWaitListDto {
  @Field.objects('By message, oldest first.', MessageWaitDto) waits!: MessageWaitDto[];
}

export class ReaderPlaceDto {
  @Field.string('The reader.', { ...READER, optional: false }) reader!: string;
  @Field.integer('The last `seq` that it has dealt with. A place never moves back.', { minimum: 0, maximum: 2 ** 50 })
  position!: number;
}

export class ChannelStreamEventDto {
  @Field.oneOf('`ready` comes first on each connection.', ['ready', 'message']) type!: 'ready' | 'message';
  @Field.integer('The `seq` to resume after. Also the id of the event.') position!: number;
  @Field.string("For `ready`: the channel's full name.", optional) channel?: string;
  @Field.integer('For `ready`: how many messages the catch-up passed over.', optional) skipped?: number;
  @Field.object('For `message`.', MessageDto, optional) message?: MessageDto;
}
