type Subscriber<Subject> = (subject: Readonly<Subject>) => Promise<unknown> | void;

/**
 * How a lib calls upward without importing whom it calls. `apps/server/src/hooks.ts` lists the subscribers. They run
 * in order, in the emitter's transaction, so one that throws undoes it. The subject is frozen, so that none changes it.
 */
export class Hook<Subject> {
  private subscribers: Subscriber<Subject>[] = [];

  get hasSubscribers(): boolean {
    return this.subscribers.length > 0;
  }

  setSubscribers(...subscribers: Subscriber<Subject>[]): void {
    if (this.hasSubscribers) throw new Error('This hook has its subscribers already. Add to that list.');
    this.subscribers = subscribers;
  }

  async emit(subject: Subject): Promise<void> {
    for (const subscriber of this.subscribers) await subscriber(Object.freeze(subject));
  }
}
