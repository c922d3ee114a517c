import { ArrayMaxSize, Matches } from 'class-validator';
import { Field } from '#platform/http';

export class CommandReportDto {
  @Field.string('The same in each report of one process.', { pattern: /^[\w-]{1,64}$/ }) id!: string;

  @Field.string('Such as `card wait`.', { pattern: /^[a-z][a-z-]{0,30}( [a-z][a-z-]{0,30}){0,3}$/ }) verb!: string;

  @Field.strings('The names of the flags that were given, such as `--follow`.')
  @ArrayMaxSize(50)
  @Matches(/^--?[a-z][a-z\d-]{0,40}$/, { each: true, message: 'flags must be names without values' })
  flags!: string[];

  @Field.integer('For how long it has run.', { minimum: 0, maximum: 1e12 }) runningMs!: number;
  @Field.boolean('Takes it off the list at once.', { optional: true }) hasEnded?: boolean;
}

export class CommandDto {
  @Field.string('Names the process.') id!: string;
  @Field.string('Such as `card wait`.') verb!: string;
  @Field.strings('The names of its flags. No value reaches the server.') flags!: string[];
  @Field.string('The name of its key.') keyName!: string;
  @Field.time('When it began.') startedAt!: Date;
}

export class CommandListDto {
  @Field.objects('The 200 oldest.', CommandDto) commands!: CommandDto[];
}
