import { Field, optional, PageDto, ProblemDto } from '#platform/http';
import { formatPath, type Problem, type Route } from '#rules';
import type { StoredRoute } from './stored-route.entity.js';

/** A route as saved, so that it can be sent back unchanged. Only the config file's, which cannot be, carry a mark. */
export type ShownRoute = Route & { managedBy?: 'config' };

export class RouteListDto extends PageDto {
  @Field.schemas('In selection order.', 'Route') routes!: ShownRoute[];
}

export class OneRouteDto {
  @Field.schema('The route, with its defaults filled in.', 'Route') route!: ShownRoute;
  @Field.integer('Counts its edits.') version!: number;
  @Field.objects('What looks like a mistake, but did not stop the save.', ProblemDto) warnings!: ProblemDto[];
}

export class MembersDto {
  @Field.strings('Its labels.', optional) labels?: string[];
  @Field.strings('Its assignees.', optional) assignees?: string[];
  @Field.strings('Its pending reviewers.', optional) reviewers?: string[];
}

export class TestItemDto extends MembersDto {
  @Field.oneOf('`issue` by default.', ['issue', 'pull_request'], optional) kind?: 'issue' | 'pull_request';
  @Field.string('Its tracker.', optional) provider?: string;
  @Field.string('Its project.', optional) projectId?: string;
  @Field.string('Such as `acme/shop#12`.', optional) ref?: string;
  @Field.string('Its page.', optional) url?: string;
  @Field.integer('Its number.', optional) number?: number;
  @Field.string("`owner/repo`. From the ref or the project's filters by default.", optional) repository?: string;
  @Field.string('Its title.', optional) title?: string;
  @Field.string('Its description.', optional) body?: string;
  @Field.string('Its state.', optional) state?: string;
  @Field.boolean('By default, whether `state` is `closed`.', optional) isClosed?: boolean;
  @Field.string("A bead's type.", { ...optional, maxLength: 200 }) issueType?: string;
  @Field.boolean('Whether it is a draft.', optional) isDraft?: boolean;
  @Field.string('Its base branch.', optional) baseBranch?: string;
  @Field.string("A pull request's own branch.", { ...optional, maxLength: 255 }) headBranch?: string;
  @Field.string('Who opened it.', { ...optional, maxLength: 200 }) author?: string;
}

export class RouteTestDto {
  @Field.schema('The route to try.', 'RouteInput') route!: object;
  @Field.object('The item. A missing or null field is empty.', TestItemDto) item!: TestItemDto;
  @Field.object('The item before the change. Null or absent for backlog.', MembersDto, {
    optional: true,
    nullable: true,
  })
  previous?: MembersDto | null;
}

export class VerdictDto {
  @Field.string('The clause, such as `match.labels`.') clause!: string;
  @Field.string('What it wants.') expected!: string;
  @Field.string('What the item has.') actual!: string;
  @Field.boolean('Whether it holds.') passed!: boolean;
}

export class RouteTestResultDto {
  @Field.boolean('Whether it would fire, guard included, given a free agent and no earlier claim.') matched!: boolean;
  @Field.objects('One for each clause.', VerdictDto) verdicts!: VerdictDto[];
  @Field.string('What the agent would get, when it matched.', optional) prompt?: string;
}

export function toShownRoute({ definition, managedBy }: StoredRoute): ShownRoute {
  // jsonb forgets the order of keys, and people read this.
  const { id, name, priority, enabled, trigger, match, target, execution, outcome, guard } = definition;
  const ordered = { id, name, priority, enabled, trigger, match, target, execution, outcome, guard };
  return { ...ordered, ...definition, ...(managedBy === 'config' && { managedBy }) };
}

export const toProblemDto = ({ path, message }: Problem): ProblemDto => ({ path: formatPath(path), message });
