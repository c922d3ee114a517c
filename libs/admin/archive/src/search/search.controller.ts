import { Controller, Get, Query } from '@nestjs/common';
import { CurrentCaller, type Caller } from '#platform/access';
import { Operation } from '#platform/http';
import { SearchQuery, SearchResultDto } from './search.dto.js';
import { Search } from './search.js';

@Controller('v1/search')
export class SearchController {
  constructor(private readonly documents: Search) {}

  @Get()
  @Operation('Search messages, cards, runs and transcripts', SearchResultDto)
  search(@CurrentCaller() { orgId }: Caller, @Query() query: SearchQuery): Promise<SearchResultDto> {
    return this.documents.find(orgId, query);
  }
}
