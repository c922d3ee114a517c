import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Agents } from '#domain/fleet';
import { Projects, type Project } from '#domain/projects';
import { normalizeName } from '#rules';
import { serverOf } from '#descriptions';

/** Tells an agent's account from a stranger's. The login, the provider and the host must all match. */
@Injectable()
export class AgentAccounts {
  /** For each project, maps the normalized form of each agent's login to the login as it was declared. */
  private readonly logins = new LRUCache<string, Map<string, string>>({ max: 1000, ttl: 5000 });

  constructor(
    private readonly agents: Agents,
    private readonly projects: Projects,
  ) {}

  clearCache(): void {
    this.logins.clear();
  }

  /** The login as its agent declares it, if this actor on the project's tracker is one of the organization's agents. */
  async loginOf(project: Project, actor: string): Promise<string | undefined> {
    const known =
      this.logins.get(project.uid) ??
      new Map((await this.declaredFor(project)).map((login) => [normalizeName(login), login]));
    this.logins.set(project.uid, known, { noUpdateTTL: true });
    return known.get(normalizeName(actor));
  }

  private async declaredFor(project: Project): Promise<string[]> {
    const agents = await this.agents.list(project.orgId);
    if (project.provider === 'linear') return agents.flatMap(({ linearUserId }) => linearUserId ?? []);
    if (project.provider !== 'github') return [];
    const host = serverOf(project);
    const others = await this.projects.list(project.orgId);
    // Where there are several hosts, a bare login could be a stranger's on any of them.
    const isOnlyHost = others.every(
      ({ provider, apiUrl }) => provider !== 'github' || serverOf({ provider, apiUrl }) === host,
    );
    return agents.flatMap(({ githubLogin, githubHost }) =>
      githubLogin && (githubHost ? normalizeName(githubHost) === host : isOnlyHost) ? githubLogin : [],
    );
  }
}
