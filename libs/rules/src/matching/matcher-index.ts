import { normalizeName } from '../text.js';
import type { RequiredNames } from './clause.js';
import type { Matcher, MatchInput } from './matcher.js';

/** The positions of the routes that are indexed under one clause, by the name that they require. */
interface ClauseIndex {
  need: RequiredNames<MatchInput>;
  positions: Map<string, number[]>;
}

/**
 * Narrows the routes of one trigger type to those that could match, by the labels, logins and other names that they ask for.
 * A route that asks for no name, such as one with only a pattern, is always among them.
 */
export class MatcherIndex {
  private readonly byClause = new Map<string, ClauseIndex>();
  private readonly unindexed: number[] = [];

  constructor(private readonly matchers: readonly Matcher[]) {
    const needsByPosition = matchers.map((matcher) => matcher.needs());
    const routeCounts = new Map<string, number>();
    const keysOf = ({ clause, names }: { clause: string; names: string[] }) => names.map((name) => `${clause} ${name}`);
    for (const key of needsByPosition.flat().flatMap(keysOf)) routeCounts.set(key, (routeCounts.get(key) ?? 0) + 1);

    for (const [position, needs] of needsByPosition.entries()) {
      // A route is indexed under its rarest name, so that a label which every route requires does not select them all.
      const [rarest] = needs
        .map((need) => ({ need, routeCount: keysOf(need).reduce((sum, key) => sum + (routeCounts.get(key) ?? 0), 0) }))
        .sort((a, b) => a.routeCount - b.routeCount);
      if (rarest) this.add(position, rarest.need);
      else this.unindexed.push(position);
    }
  }

  /** The matchers are returned in their original order. */
  couldMatch(matchInput: MatchInput): Matcher[] {
    const indexed = [...this.byClause.values()].flatMap(({ need, positions }) =>
      need.valuesOf(matchInput).flatMap((value) => positions.get(normalizeName(value)) ?? []),
    );
    return [...this.unindexed, ...new Set(indexed)].sort((a, b) => a - b).map((position) => this.matchers[position]!);
  }

  private add(position: number, need: RequiredNames<MatchInput> & { clause: string }): void {
    const index = this.byClause.get(need.clause) ?? { need, positions: new Map<string, number[]>() };
    this.byClause.set(need.clause, index);
    for (const name of need.names) {
      const positions = index.positions.get(name) ?? [];
      positions.push(position);
      index.positions.set(name, positions);
    }
  }
}
