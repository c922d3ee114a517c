import type { GithubItem } from './item.js';

/** Only `id`, `author` and `body` are enumerable, so a test can compare a comment with a literal. */
export class GithubComment {
  readonly #item: GithubItem;
  readonly #createdAt: number;

  constructor(
    item: GithubItem,
    readonly id: number,
    readonly author: string,
    readonly body: string,
  ) {
    this.#item = item;
    this.#createdAt = item.repo.world.clock.seconds();
  }

  get item(): GithubItem {
    return this.#item;
  }

  get createdAt(): number {
    return this.#createdAt;
  }
}
