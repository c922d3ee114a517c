import { Body, Controller, Delete, Get, Param, Post, Put, Query } from '@nestjs/common';
import { ApiBody } from '@nestjs/swagger';
import { apiWriter, assertOwner, underId, VersionQuery } from '#domain/projects';
import { CurrentCaller, Idempotent, Requires, type Caller } from '#platform/access';
import { accepted, ListQuery, OK, OkDto, Operation, pageOfList, schemaRef } from '#platform/http';
import { newId, parseRoute, type Route } from '#rules';
import { RouteTester } from './route-tester.js';
import { RouteWriter } from './route-writer.js';
import {
  OneRouteDto,
  RouteListDto,
  RouteTestDto,
  RouteTestResultDto,
  toProblemDto,
  toShownRoute,
} from './route.dto.js';
import { Routes } from './routes.js';

@Controller('v1/routes')
export class RoutesController {
  constructor(
    private readonly routes: Routes,
    private readonly writer: RouteWriter,
    private readonly tester: RouteTester,
  ) {}

  @Get()
  @Operation('List routes', RouteListDto)
  async listRoutes(@CurrentCaller() { orgId }: Caller, @Query() query: ListQuery): Promise<RouteListDto> {
    const { rows, nextCursor } = pageOfList(await this.routes.list(orgId), query);
    return { routes: rows.map(toShownRoute), nextCursor };
  }

  @Get(':id')
  @Operation('Get a route', OneRouteDto)
  async getRoute(@CurrentCaller() { orgId }: Caller, @Param('id') id: string): Promise<OneRouteDto> {
    const stored = await this.routes.get(orgId, id);
    const warnings = (await this.routes.warnings(orgId, [stored.definition])).map(({ path, message }) =>
      toProblemDto({ path: path.slice(1), message }),
    );
    return { route: toShownRoute(stored), version: stored.version, warnings };
  }

  @Post()
  @ApiBody({ schema: schemaRef('RouteInput') })
  @Idempotent()
  @Operation('Add a route, or replace the one with its id', OneRouteDto, {
    status: 201,
    description: 'Saving judges the stored items. If more than 10 would start at once, they are held.',
  })
  saveRoute(
    @CurrentCaller() caller: Caller,
    @Body() body: unknown,
    @Query() { version }: VersionQuery,
  ): Promise<OneRouteDto> {
    return this.save(caller, { id: newId('rt'), ...accepted(parseRoute(body)) }, version);
  }

  @Put(':id')
  @ApiBody({ schema: schemaRef('RouteInput') })
  @Operation('Replace a route', OneRouteDto)
  async replaceRoute(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Body() body: unknown,
    @Query() { version }: VersionQuery,
  ): Promise<OneRouteDto> {
    assertOwner('route', await this.routes.get(caller.orgId, id), 'api');
    return this.save(caller, underId(id, accepted(parseRoute(body))), version);
  }

  @Delete(':id')
  @Operation('Delete a route and park its waiting requests', OkDto)
  async deleteRoute(@CurrentCaller() caller: Caller, @Param('id') id: string): Promise<OkDto> {
    await this.writer.write(apiWriter(caller), { remove: [id] });
    return OK;
  }

  @Post('test')
  @Requires('reader')
  @Operation('Try a route on an item, storing nothing', RouteTestResultDto)
  testRoute(@CurrentCaller() { orgId }: Caller, @Body() dto: RouteTestDto): Promise<RouteTestResultDto> {
    return this.tester.test(orgId, dto);
  }

  private async save(caller: Caller, route: Route, version: number | undefined): Promise<OneRouteDto> {
    await this.writer.write(apiWriter(caller), { save: [route], version });
    return this.getRoute(caller, route.id);
  }
}
