import type { AgentInventoryDto } from '#sdk';
import type { Redactor } from './redactor.js';
import type { Agent } from './roster.js';
import type { ServerLink } from './server-link.js';

const FRESH_MS = 10 * 60_000;

/** With the redactor's limits, the inventories of this many agents fit in one request. */
const AGENTS_AT_ONCE = 10;

interface Finding {
  inventory: AgentInventoryDto;
  foundAt: number;
  isSent: boolean;
}

/** Finds out each agent's model, toolsets and skills, and keeps the server told. */
export class InventoryReporter {
  private findings = new Map<Agent, Finding>();
  private working?: Promise<void>;

  constructor(
    private readonly server: ServerLink,
    private readonly redactor: Redactor,
    private readonly shutdown: AbortSignal,
  ) {}

  /** Call after a hello, when the server may have lost the inventories. */
  sendAgain(): void {
    for (const finding of this.findings.values()) finding.isSent = false;
  }

  /**
   * Works in the background, because Hermes can be slow to list its models. An agent that is left out is asked anew
   * when it is back: a gateway is often restarted to change just these things.
   */
  keepUp(agents: Agent[]): void {
    this.findings = new Map([...this.findings].filter(([agent]) => agents.includes(agent)));
    this.working ??= this.update(agents).finally(() => (this.working = undefined));
  }

  private async update(agents: Agent[]): Promise<void> {
    for (let start = 0; start < agents.length && !this.shutdown.aborted; start += AGENTS_AT_ONCE) {
      const findings = await Promise.all(agents.slice(start, start + AGENTS_AT_ONCE).map((agent) => this.find(agent)));
      const unsent = findings.filter(({ isSent }) => !isSent);
      if (!unsent.length) continue;
      const isSent = await this.server.inventory(
        unsent.map(({ inventory }) => inventory),
        this.shutdown,
      );
      for (const finding of unsent) finding.isSent = isSent;
    }
  }

  private async find(agent: Agent): Promise<Finding> {
    const known = this.findings.get(agent);
    if (known && performance.now() - known.foundAt < FRESH_MS) return known;
    const found = this.redactor.inventory((await agent.executor.describe?.(this.shutdown)) ?? {});
    const finding = {
      inventory: { ...found, profile: agent.config.profile },
      foundAt: performance.now(),
      isSent: false,
    };
    this.findings.set(agent, finding);
    return finding;
  }
}
