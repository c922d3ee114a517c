import { Injectable } from '@nestjs/common';
import { Agents } from '#domain/fleet';
import { Projects, type Project } from '#domain/projects';
import { SharedCaches, type SharedCache } from '#platform/database';
import { accountsOn, normalizeName } from '#rules';

/** Tells an agent's account from a stranger's. The login, the provider and the host must all match. */
@Injectable()
export class AgentAccounts {
  /** For each project, maps the normalized form of each agent's login to the login as it was declared. */
  private readonly logins: SharedCache<Map<string, string>>;

  constructor(
    private readonly agents: Agents,
    private readonly projects: Projects,
    caches: SharedCaches,
  ) {
    this.logins = caches.create('agent-accounts');
  }

  clearCache(): Promise<void> {
    return this.logins.clear();
  }

  /** The login as its agent declares it, if this actor on the project's tracker is one of the organization's agents. */
  async loginOf(project: Project, actor: string): Promise<string | undefined> {
    const known = await this.logins.get(
      project.uid,
      async () => new Map((await this.declaredFor(project)).map((login) => [normalizeName(login), login])),
    );
    return known.get(normalizeName(actor));
  }

  private async declaredFor(project: Project): Promise<string[]> {
    const accounts = (await this.agents.list(project.orgId)).flatMap((agent) => agent.accounts);
    return accountsOn(accounts, project, await this.projects.list(project.orgId)).map(({ id }) => id);
  }
}
