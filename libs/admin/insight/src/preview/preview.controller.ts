import { Body, Controller, Post } from '@nestjs/common';
import { CurrentCaller, Requires, type Caller } from '#platform/access';
import { Operation } from '#platform/http';
import { RoutePreviewDto, RoutePreviewResultDto } from './preview.dto.js';
import { RoutePreviewer } from './route-previewer.js';

@Controller('v1/routes')
export class PreviewController {
  constructor(private readonly previewer: RoutePreviewer) {}

  @Post('preview')
  @Requires('reader')
  @Operation('Check a draft route, and try it on a stored item, storing nothing', RoutePreviewResultDto)
  previewRoute(@CurrentCaller() { orgId }: Caller, @Body() dto: RoutePreviewDto): Promise<RoutePreviewResultDto> {
    return this.previewer.preview(orgId, dto);
  }
}
