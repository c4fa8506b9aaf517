interface Call {
  id: string;
  /** Resolves with whether it went well. */
  ended: Promise<boolean>;
  end?: (wentWell: boolean) => void;
}

/** OpenCode starts all the calls of one reply at once, and the model meant them in order. */
export class CallOrder {
  /** By conversation: the calls of its latest reply. */
  private readonly replies = new Map<string, Call[]>();

  /** A model request is about to go out, so the last reply is over. Not every end is announced. */
  nextReply(conversation: string): void {
    for (const { end } of this.replies.get(conversation) ?? []) end?.(false);
    this.replies.delete(conversation);
  }

  hasCalls(conversation: string): boolean {
    return this.replies.has(conversation);
  }

  begin(conversation: string, id: string): void {
    let end: Call['end'];
    const ended = new Promise<boolean>((resolve) => (end = resolve));
    this.replies.set(conversation, [...(this.replies.get(conversation) ?? []), { id, ended, end }]);
  }

  end(conversation: string, id: string, wentWell: boolean): void {
    for (const call of this.replies.get(conversation) ?? [])
      if (call.id === id) call.end?.(wentWell);
  }

  /** Waits for the calls before this one, and says whether any has failed. */
  async failedBefore(conversation: string, id: string): Promise<boolean> {
    const calls = this.replies.get(conversation) ?? [];
    const place = calls.findIndex((call) => call.id === id);
    const earlier = calls.filter((_, index) => index < place);
    return (await Promise.all(earlier.map(({ ended }) => ended))).includes(false);
  }
}
