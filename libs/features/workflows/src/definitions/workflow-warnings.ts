import { Injectable } from '@nestjs/common';
import { Agents } from '#domain/fleet';
import { People } from '#platform/access';
import { reviewerWarnings, suggest, under, type Problem, type StepOf, type Workflow, type WorkflowStep } from '#rules';
import { ShellAgents } from '../runs/shell-agents.js';

function* gateWarnings({ approvers = [], excludeRequester }: StepOf<'gate'>, answerers: string[]): Generator<Problem> {
  for (const [index, email] of approvers.entries()) {
    if (answerers.includes(email)) continue;
    const message = `no member or admin has the address ${email} yet.${suggest(email, answerers)}`;
    yield { path: ['approvers', index], message };
  }
  if (excludeRequester && !answerers.length)
    yield { path: ['excludeRequester'], message: 'lets only people answer, and no member or admin has been invited' };
}

/** Finds what is probably a mistake but may come right later, and so does not stop a save. */
@Injectable()
export class WorkflowWarnings {
  constructor(
    private readonly agents: Agents,
    private readonly shells: ShellAgents,
    private readonly people: People,
  ) {}

  /** Each warning's path begins with an index in `workflows`. */
  async of(orgId: string, workflows: readonly Workflow[]): Promise<Problem[]> {
    if (!workflows.length) return [];
    const profiles = (await this.agents.list(orgId)).map(({ profile }) => profile);
    const findShell = await this.shells.finderFor(orgId);
    const answerers = (await this.people.list(orgId)).filter(({ role }) => role !== 'viewer').map(({ email }) => email);

    function* ofStep(step: WorkflowStep): Generator<Problem> {
      if (step.type === 'agent' && !profiles.includes(step.agent)) {
        const message = `no runner offers an agent "${step.agent}" yet, so its request will wait.`;
        yield { path: ['agent'], message: message + suggest(step.agent, profiles) };
      }
      if (step.type === 'agent') yield* reviewerWarnings(step.execution ?? {}, profiles);
      const shell = step.type === 'shell' ? findShell(step) : undefined;
      if (typeof shell === 'string') yield { path: ['runner'], message: shell };
      if (step.type === 'gate') yield* gateWarnings(step, answerers);
      if (step.type === 'agent' && step.onFail && !step.wait)
        yield { path: ['onFail'], message: 'does not see a failure of the run, unless wait is true' };
    }
    return workflows.flatMap(({ steps }, index) =>
      steps.flatMap((step, at) => under([index, 'steps', at], [...ofStep(step)])),
    );
  }
}
