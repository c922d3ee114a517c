import type { Logger } from '#platform/config';
import type { HeartbeatDto } from '#sdk';
import { OutageLog } from './logging.js';
import type { Agent, Roster } from './roster.js';

type Health = Pick<HeartbeatDto, 'hermesOk' | 'hermesDetail'>;

/** Asks whether Hermes answers for each enabled agent that it serves. */
export class HermesHealthCheck {
  health: Health = {};
  /** The agents whose Hermes answered at the last check. */
  answering: Agent[] = [];
  private readonly outage: OutageLog;

  constructor(
    private readonly roster: Roster,
    logger: Logger,
  ) {
    this.outage = new OutageLog(logger, 'Hermes answers again.');
  }

  async look(signal: AbortSignal): Promise<void> {
    const agents = this.roster.enabled.filter(({ executor }) => executor.check !== undefined);
    // One slow answer is no outage, so a problem has to show twice.
    const problems = await Promise.all(
      agents.map(async ({ executor }) => (await executor.check?.(signal)) && executor.check?.(signal)),
    );
    if (signal.aborted) return;

    const profilesByProblem = new Map<string, string[]>();
    for (const [index, { config }] of agents.entries()) {
      const problem = problems[index];
      if (problem) profilesByProblem.set(problem, [...(profilesByProblem.get(problem) ?? []), config.profile]);
    }
    const detail = [...profilesByProblem].map(([problem, profiles]) => `${problem}: ${profiles.join(', ')}.`).join(' ');
    this.answering = agents.filter((_, index) => !problems[index]);
    this.health = agents.length ? { hermesOk: !detail, hermesDetail: detail || undefined } : {};
    if (detail) this.outage.note(detail, detail);
    else this.outage.end();
  }
}
