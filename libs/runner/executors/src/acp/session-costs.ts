const MOST_SESSIONS = 10_000;

/** What each recent session had cost when its last run ended. Not every agent tells that when it loads one. */
export class SessionCosts {
  private readonly costs = new Map<string, number>();

  /** Forgets it too, since the run that asks is about to add to it. */
  take(sessionId: string): number | undefined {
    const cost = this.costs.get(sessionId);
    this.costs.delete(sessionId);
    return cost;
  }

  keep(sessionId: string, cost: number): void {
    this.costs.set(sessionId, cost);
    if (this.costs.size > MOST_SESSIONS) this.costs.delete(this.costs.keys().next().value!);
  }
}
