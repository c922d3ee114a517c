import { Injectable } from '@nestjs/common';
import { Database } from '#platform/database';
import { suggest, type StepOf } from '#rules';

interface ShellAgent {
  runnerId: string;
  profile: string;
}

/** A runner opts into shell steps by offering an agent whose executor is `shell`. */
@Injectable()
export class ShellAgents {
  constructor(private readonly db: Database) {}

  /** The function gives a step's agent, or says why it has none. */
  async finderFor(orgId: string): Promise<(step: StepOf<'shell'>) => ShellAgent | string> {
    const runners = await this.db.sql<{ id: string; name: string; profiles: string[] }>`
      SELECT id, name, ARRAY(
        SELECT profile FROM agent_offers o JOIN agents a USING (org_id, profile)
        WHERE o.org_id = r.org_id AND o.runner_id = r.id AND o.enabled AND a.executor = 'shell' ORDER BY profile) AS profiles
      FROM runners r WHERE org_id = ${orgId} ORDER BY last_seen_at DESC`;
    const names = runners.map(({ name }) => name);
    return (step) => {
      // A machine whose data folder was made anew is listed twice, and the runner seen last is the live one.
      const runner = runners.find(({ id, name }) => step.runner === name || step.runner === id);
      if (!runner) return `There is no runner "${step.runner}".${suggest(step.runner, names)}`;
      const [profile, other] = runner.profiles.filter((offered) => (step.agent ?? offered) === offered);
      if (other) return `"${runner.name}" has several shell agents. Give one as agent: ${runner.profiles.join(', ')}.`;
      if (profile) return { runnerId: runner.id, profile };
      const wanted = step.agent ? `agent "${step.agent}"` : 'agent';
      return `"${runner.name}" has not opted into shell steps: its config has no ${wanted} whose executor is shell.`;
    };
  }
}
