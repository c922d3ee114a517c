import type { GithubItem } from './item.js';
import { commentView } from './views.js';

/** Only `id`, `author` and `body` are enumerable, so a test can compare a comment with a literal. */
export class GithubComment {
  readonly #item: GithubItem;
  readonly #createdAt: number;
  #updatedAt: number;

  constructor(
    item: GithubItem,
    readonly id: number,
    readonly author: string,
    public body: string,
  ) {
    this.#item = item;
    this.#createdAt = this.#updatedAt = item.repo.world.clock.seconds();
  }

  get item(): GithubItem {
    return this.#item;
  }

  get createdAt(): number {
    return this.#createdAt;
  }

  get updatedAt(): number {
    return this.#updatedAt;
  }

  edit(body: string, by = this.author): void {
    const { item } = this;
    const changes = { body: { from: this.body } };
    this.body = body;
    this.#updatedAt = item.touch();
    item.repo.publish('issue_comment', 'edited', by, () => ({
      changes,
      issue: item.issueView(),
      comment: commentView(this),
    }));
  }
}
