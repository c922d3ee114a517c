import type { Project } from '#domain/projects';
import type { WorkRequest } from '#pipeline/agent-lock';
import type { Decision } from '#platform/events';
import type { RaisedEvent } from './router.js';

/** A port to the agents' open questions. A reply that answers one is shown to no route. */
export abstract class Replies {
  /** When the project's oldest open question was asked. It makes no query while nothing has changed. */
  abstract awaitedSince(project: Project): Promise<Date | undefined>;

  /**
   * Answers a question with this comment or message, if it may. The project and the item are locked. The outcome is
   * `dispatched` for an answer, and `skipped` for a reply that does not count, which routes may still take.
   */
  abstract take(project: Project, event: RaisedEvent & { id: number }): Promise<Decision | undefined>;

  /** Adds a comment that no route wants to an answer that is still in the line, since people often reply in parts. */
  abstract addToAnswer(project: Project, event: RaisedEvent, open: WorkRequest[]): Promise<Decision | undefined>;
}
