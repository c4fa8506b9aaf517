/** Gives each Ctrl+C to the latest handler, once. With none left, it calls `exit`. */
export class Interrupts {
  private handlers: (() => void)[] = [];

  constructor(private readonly exit: () => void) {}

  /** Returns a function that removes the handler. */
  on(handler: () => void): () => void {
    this.handlers.push(handler);
    return () => void (this.handlers = this.handlers.filter((each) => each !== handler));
  }

  fire(): void {
    (this.handlers.pop() ?? this.exit)();
  }
}
