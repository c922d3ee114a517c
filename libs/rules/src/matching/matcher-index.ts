import { normalizeName } from '../text.js';
import type { Need } from './clause.js';
import type { Matcher, MatchInput } from './matcher.js';

/** The places of the routes that are filed under one clause, by the name that they ask for. */
interface Shelf {
  need: Need<MatchInput>;
  places: Map<string, number[]>;
}

/**
 * Narrows the routes of one trigger type to those that could match, by the labels, logins and other names that they ask for.
 * A route that asks for no name, such as one with only a pattern, is always among them.
 */
export class MatcherIndex {
  private readonly shelves = new Map<string, Shelf>();
  private readonly unfiled: number[] = [];

  constructor(private readonly matchers: readonly Matcher[]) {
    const needsByPlace = matchers.map((matcher) => matcher.needs());
    const askers = new Map<string, number>();
    const keysOf = ({ clause, names }: { clause: string; names: string[] }) => names.map((name) => `${clause} ${name}`);
    for (const key of needsByPlace.flat().flatMap(keysOf)) askers.set(key, (askers.get(key) ?? 0) + 1);

    for (const [place, needs] of needsByPlace.entries()) {
      // Under its rarest need, so that a label which every route asks for does not bring them all up.
      const [rarest] = needs
        .map((need) => ({ need, crowd: keysOf(need).reduce((sum, key) => sum + (askers.get(key) ?? 0), 0) }))
        .sort((a, b) => a.crowd - b.crowd);
      if (rarest) this.file(place, rarest.need);
      else this.unfiled.push(place);
    }
  }

  /** In the order that they were given. */
  couldMatch(matchInput: MatchInput): Matcher[] {
    const filed = [...this.shelves.values()].flatMap(({ need, places }) =>
      need.valuesOf(matchInput).flatMap((value) => places.get(normalizeName(value)) ?? []),
    );
    return [...this.unfiled, ...new Set(filed)].sort((a, b) => a - b).map((place) => this.matchers[place]!);
  }

  private file(place: number, need: Need<MatchInput> & { clause: string }): void {
    const shelf = this.shelves.get(need.clause) ?? { need, places: new Map<string, number[]>() };
    this.shelves.set(need.clause, shelf);
    for (const name of need.names) {
      const places = shelf.places.get(name) ?? [];
      places.push(place);
      shelf.places.set(name, places);
    }
  }
}
