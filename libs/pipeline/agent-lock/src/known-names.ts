import { Injectable } from '@nestjs/common';
import { Agents } from '#domain/fleet';

/** A port to the routes. */
export abstract class RouteList {
  abstract list(orgId: string): Promise<{ id: string }[]>;
}

/** The agents and routes that a pause or a cap can name. */
@Injectable()
export class KnownNames {
  constructor(
    private readonly agents: Agents,
    private readonly routes: RouteList,
  ) {}

  async of(orgId: string, scope: 'agent' | 'route'): Promise<Set<string>> {
    if (scope === 'route') return new Set((await this.routes.list(orgId)).map(({ id }) => id));
    return new Set((await this.agents.list(orgId)).map(({ profile }) => profile));
  }
}
