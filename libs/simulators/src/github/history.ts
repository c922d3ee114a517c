import type { GithubComment } from './comment.js';
import { commentView } from './views.js';

type Entry = { view: object; isIssueEvent: boolean } | { comment: GithubComment };

/** What happened to one item, oldest first. */
export class History {
  private readonly entries: Entry[] = [];

  addEvent(view: object): void {
    this.entries.push({ view, isIssueEvent: true });
  }

  /** Commits and reviews, which the events list leaves out. */
  addToTimeline(view: object): void {
    this.entries.push({ view, isIssueEvent: false });
  }

  addComment(comment: GithubComment): void {
    this.entries.push({ comment });
  }

  events(): object[] {
    return this.entries.flatMap((entry) => ('view' in entry && entry.isIssueEvent ? [entry.view] : []));
  }

  timeline(): object[] {
    return this.entries.flatMap((entry) => {
      if ('view' in entry) return [entry.view];
      const view = commentView(entry.comment);
      return [{ ...view, event: 'commented', actor: view.user }];
    });
  }
}
