import { Controller, Get, Param, Query } from '@nestjs/common';
import { z } from 'zod';
import { CurrentCaller, type Caller } from '#platform/access';
import { decodeCursor, DEFAULT_PAGE_SIZE, Field, Operation, PageDto, PageQuery, toPage } from '#platform/http';
import type { Item } from '#rules';
import { Projects } from '../projects.js';
import { Items } from './items.js';

const KINDS = ['issue', 'pull_request'];

export class ItemQuery extends PageQuery {
  @Field.string('Only items with this in their ref, title or labels.', { optional: true, maxLength: 200 })
  search?: string;
  @Field.oneOf('Only items of this kind.', KINDS, { optional: true }) kind?: Item['kind'];
}

export class ItemSummaryDto {
  @Field.string('Such as `acme/shop#12`.') ref!: string;
  @Field.oneOf('A ticket of any tracker is an `issue`.', KINDS) kind!: Item['kind'];
  @Field.string('Its title.') title!: string;
  @Field.string('Its page.') url!: string;
  @Field.string('Its state.') state!: string;
  @Field.strings('Its labels.') labels!: string[];
  @Field.strings('Its assignees.') assignees!: string[];
}

export class ItemListDto extends PageDto {
  @Field.objects('The most recently found first.', ItemSummaryDto) items!: ItemSummaryDto[];
}

function toItemSummaryDto({ ref, kind, title, url, state, labels, assignees }: Item): ItemSummaryDto {
  return { ref, kind, title, url, state, labels, assignees };
}

@Controller('v1/projects')
export class ItemsController {
  constructor(
    private readonly projects: Projects,
    private readonly items: Items,
  ) {}

  @Get(':id/items')
  @Operation("List a project's stored items, without asking its tracker", ItemListDto)
  async listProjectItems(
    @CurrentCaller() { orgId }: Caller,
    @Param('id') id: string,
    @Query() query: ItemQuery,
  ): Promise<ItemListDto> {
    const { cursor, limit = DEFAULT_PAGE_SIZE } = query;
    const { uid } = await this.projects.get(orgId, id);
    const found = await this.items.search(uid, query, decodeCursor(cursor, z.int()), limit + 1);
    const { rows, nextCursor } = toPage(found, limit, (last) => last.id);
    return { items: rows.map(({ snapshot }) => toItemSummaryDto(snapshot)), nextCursor };
  }
}
