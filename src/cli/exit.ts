/** A public contract. */
export const exitStatus = {
  done: 0,
  failed: 1,
  wrongCall: 2,
  needsUser: 3,
  /** Stopped, or accepted with open blockers. */
  unproven: 4,
  interrupted: 130,
} as const;

const codes = {
  wrongCall: 'invalid',
  needsUser: 'needs-user',
  interrupted: 'interrupted',
} as const;

/** Ends a command with a status of its own, and a message that says what to do. */
export class Exit extends Error {
  readonly status: number;
  readonly code: string;

  constructor(why: keyof typeof codes, message: string) {
    super(message);
    this.status = exitStatus[why];
    this.code = codes[why];
  }
}

const handlers: (() => void)[] = [];

/** Ctrl+C goes to the latest handler, once. With none left, it ends the command at once. */
export function onInterrupt(handler: () => void): () => void {
  handlers.push(handler);
  return () => void (handlers.includes(handler) && handlers.splice(handlers.indexOf(handler), 1));
}

export function interrupt(): void {
  const handler = handlers.pop();
  if (handler) handler();
  else process.exit(exitStatus.interrupted);
}
