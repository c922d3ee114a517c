import { Injectable } from '@nestjs/common';
import type { Writer } from '#domain/projects';
import { RouteWriter, Routes } from '#pipeline/routing';
import { fieldChanges, parseFileRoute, parseList, type Route } from '#rules';
import type { Section } from './plan.js';

@Injectable()
export class RouteSection implements Section<Route> {
  readonly kind = 'route';

  constructor(
    private readonly routes: Routes,
    private readonly writer: RouteWriter,
  ) {}

  parse(entries: unknown[]) {
    return parseList(entries, parseFileRoute);
  }

  async stored(orgId: string) {
    return (await this.routes.list(orgId)).map(({ definition, managedBy }) => ({ value: definition, managedBy }));
  }

  changes(stored: Route, wanted: Route) {
    return fieldChanges(stored, wanted);
  }

  write(writer: Writer, edits: { save: Route[]; remove: string[] }) {
    return this.writer.write(writer, edits);
  }

  warnings(orgId: string, wanted: Route[]) {
    return this.routes.warnings(orgId, wanted);
  }
}
