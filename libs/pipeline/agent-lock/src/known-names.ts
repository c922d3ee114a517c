import { Injectable } from '@nestjs/common';
import { Agents } from '#domain/fleet';

type ListRouteIds = (orgId: string) => Promise<string[]>;

/** The agents and routes that a pause or a cap can name. Routes live above this library, so they come through a port. */
@Injectable()
export class KnownNames {
  private listRouteIds: ListRouteIds = () => Promise.resolve([]);

  constructor(private readonly agents: Agents) {}

  readRoutesFrom(list: ListRouteIds): void {
    this.listRouteIds = list;
  }

  async of(orgId: string, scope: 'agent' | 'route'): Promise<Set<string>> {
    if (scope === 'route') return new Set(await this.listRouteIds(orgId));
    return new Set((await this.agents.list(orgId)).map(({ profile }) => profile));
  }
}
