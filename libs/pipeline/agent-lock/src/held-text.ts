import { Field } from '#platform/http';
import { contentHashOf, type Item, type Occurrence } from '#rules';
import type { Work } from './request.entity.js';

export class HeldCommentDto {
  @Field.string('Who wrote it.') author!: string;
  @Field.string('Its text.') body!: string;
}

export class HeldTextDto {
  @Field.string("The item's title.") title!: string;
  @Field.string("The item's description.") body!: string;
  @Field.objects('The comments and reviews that made the request.', HeldCommentDto) comments!: HeldCommentDto[];
  @Field.string("The item's page.") url!: string;
  @Field.string('Names this text. A release that gives it is refused if the text has changed.') hash!: string;
}

/** The text that a person vouches for by releasing a stranger's request. */
export function heldTextOf(work: Work & { occurrences?: Occurrence[] }, { title, body, url }: Item): HeldTextDto {
  const comments = (work.occurrences ?? []).map(({ author, body }) => ({ author, body }));
  return { title, body, comments, url, hash: contentHashOf(JSON.stringify([title, body, comments])) };
}
