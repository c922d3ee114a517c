import { MAINTAINER } from './accounts.js';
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

  edit(body: string, by = MAINTAINER): void {
    const changes = { body: { from: this.body } };
    this.body = body;
    this.#updatedAt = this.item.touch();
    this.announce('edited', by, { changes });
  }

  delete(by = MAINTAINER): void {
    const { item } = this;
    if (!item.repo.commentsById.delete(this.id)) return;
    item.comments.splice(item.comments.indexOf(this), 1);
    item.touch();
    this.announce('deleted', by);
  }

  announce(action: string, by: string, extra?: object): void {
    const { item } = this;
    item.repo.publish('issue_comment', action, by, () => ({
      issue: item.issueView(),
      comment: commentView(this),
      ...extra,
    }));
  }
}
