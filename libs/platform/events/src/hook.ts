/** How a library calls upward without importing its caller. Handlers run in order, inside the emitter's transaction. */
export class Hook<Subject> {
  private readonly handlers: ((subject: Subject) => Promise<void> | void)[] = [];

  on(handler: (subject: Subject) => Promise<void> | void): void {
    this.handlers.push(handler);
  }

  async emit(subject: Subject): Promise<void> {
    for (const handler of this.handlers) await handler(subject);
  }
}
