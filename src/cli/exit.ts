/** Scripts rely on these numbers. */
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
