/** Who has each lane, and who is next. */
export class Turns {
  private readonly lines = new Map<string, { holder: string; advance?: () => void }[]>();

  /** Joins the line, unless it is in it already. Returns whoever has the lane, which may be `holder`. */
  join(turn: string, holder: string): string {
    const line = this.lines.get(turn) ?? [];
    this.lines.set(turn, line);
    if (!line.some((entry) => entry.holder === holder)) line.push({ holder });
    return line[0]!.holder;
  }

  /** Resolves when it is this holder's turn, and throws once the signal aborts. */
  async take(turn: string, holder: string, signal: AbortSignal, onWait: (ahead: string) => void): Promise<void> {
    for (let ahead; (ahead = this.join(turn, holder)) !== holder;) {
      signal.throwIfAborted();
      onWait(ahead);
      const entry = this.lines.get(turn)!.find((waiting) => waiting.holder === holder)!;
      await new Promise<void>((resolve) => signal.addEventListener('abort', (entry.advance = () => resolve())));
      signal.removeEventListener('abort', entry.advance!);
    }
  }

  leave(holder: string): void {
    for (const [turn, line] of this.lines) {
      const rest = line.filter((entry) => entry.holder !== holder);
      if (rest.length === line.length) continue;
      if (rest.length) this.lines.set(turn, rest);
      else this.lines.delete(turn);
      for (const { advance } of rest) advance?.();
    }
  }

  isTaken(turn: string): boolean {
    return this.lines.has(turn);
  }

  get holders(): string[] {
    return [...this.lines.values()].flat().map(({ holder }) => holder);
  }
}
