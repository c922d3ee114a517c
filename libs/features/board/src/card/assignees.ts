import { Injectable } from '@nestjs/common';
import { Agents, Runners } from '#domain/fleet';
import { takesPrompts } from '#pipeline/agent-lock';
import { conflict, invalid, Refusal } from '#platform/http';
import { normalizeName, suggest } from '#rules';
import type { Assignee } from './card-events.js';

export interface NamedAssignee {
  agent?: string | null | undefined;
  /** Its name or id. */
  runner?: string | null | undefined;
}

function unknown(what: string, name: string, known: string[]): Refusal {
  const hint = suggest(name, known) || (known.length ? ` Choose from ${known.slice(0, 20).join(', ')}.` : '');
  return new Refusal('not-found', `${what}_not_found`, `There is no ${what} "${name}".${hint}`);
}

/** Finds the agent or runner that a name means. One that is offline is still found, and its cards wait. */
@Injectable()
export class Assignees {
  constructor(
    private readonly agents: Agents,
    private readonly runners: Runners,
  ) {}

  async find(orgId: string, named: NamedAssignee | null | undefined): Promise<Assignee | null> {
    if (!named) return null;
    const { agent, runner } = named;
    if (agent && !runner) return this.agent(orgId, agent.trim());
    if (runner && !agent) return this.runner(orgId, runner.trim());
    throw invalid([{ path: ['assignee'], message: 'must have one of agent and runner, or be null for nobody' }]);
  }

  private async agent(orgId: string, name: string): Promise<Assignee> {
    const all = await this.agents.list(orgId);
    const found =
      all.find(({ profile }) => profile === name) ??
      all.find(({ profile }) => normalizeName(profile) === normalizeName(name));
    const suitable = all.filter(takesPrompts).map(({ profile }) => profile);
    if (!found) throw unknown('agent', name, suitable);
    if (!takesPrompts(found))
      throw conflict('unsuitable_agent', `"${name}" runs workflows' steps, and takes no cards.`);
    return { agent: found.profile, runner: null, runnerId: null };
  }

  private async runner(orgId: string, name: string): Promise<Assignee> {
    const all = await this.runners.list(orgId);
    const named = all.filter((runner) => runner.id === name || normalizeName(runner.name) === normalizeName(name));
    const inContact = named.filter(({ stale }) => !stale);
    const [found, ...others] = inContact.length ? inContact : named;
    const names = all.map((runner) => runner.name);
    if (!found) throw unknown('runner', name, names);
    if (others.length) {
      const ids = [found, ...others].map(({ id }) => id).join(', ');
      throw conflict('ambiguous_runner', `Several runners are called "${name}". Give one of their ids: ${ids}.`);
    }
    return { agent: null, runner: found.name, runnerId: found.id };
  }
}
