import { Field, PageDto, PageQuery, QueryField } from '#platform/http';

export const SEARCH_KINDS = ['message', 'card', 'run', 'transcript'] as const;
export type SearchKind = (typeof SEARCH_KINDS)[number];

export class SearchQuery extends PageQuery {
  @Field.string('Words that must all occur. Also `"a phrase"`, `this OR that` and `-without`.', { maxLength: 1000 })
  q!: string;

  @QueryField.severalOf('Only these kinds.', SEARCH_KINDS)
  kind?: SearchKind[];
}

export class SnippetPartDto {
  @Field.string('Plain text, never HTML.')
  text!: string;

  @Field.boolean('Whether it is a word that was searched for.')
  isMatch!: boolean;
}

export class SearchHitDto {
  @Field.integer('Unique among hits.')
  id!: number;

  @Field.oneOf('Where the words were found. A comment is a `card`.', SEARCH_KINDS)
  kind!: SearchKind;

  @Field.string("The channel's name, or the title of the card or run.")
  title!: string;

  @Field.string("A message's or comment's author, or a run's agent.", { nullable: true })
  author!: string | null;

  @Field.string("A message's channel, such as `general` or `@product`.", { nullable: true })
  channel!: string | null;

  @Field.integer("A message's number in its channel.", { nullable: true })
  seq!: number | null;

  @Field.integer("A card's number.", { nullable: true })
  cardNumber!: number | null;

  @Field.string('The run, for a run or a transcript.', { nullable: true })
  runId!: string | null;

  @Field.integer("An entry's position in its transcript.", { nullable: true })
  position!: number | null;

  @Field.time('When it was written, or last changed.')
  at!: Date;

  @Field.objects('One line around the matches. Join the parts to read it.', SnippetPartDto)
  snippet!: SnippetPartDto[];
}

export class SearchResultDto extends PageDto {
  @Field.objects('Newest first, after the card or run that `q` names by its ref or id.', SearchHitDto)
  hits!: SearchHitDto[];
}
