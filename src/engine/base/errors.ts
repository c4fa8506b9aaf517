/** An expected "no". Nothing was changed, and the message says what to do instead. */
export class Refusal extends Error {
  override readonly name = 'Refusal';

  constructor(
    message: string,
    /** The cause by form field, when a form can show it in place. */
    readonly fields: Record<string, string> = {},
  ) {
    super(message);
  }
}

export function refuseField(field: string, message: string): never {
  throw new Refusal(message, { [field]: message });
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export type UnavailableCause =
  | 'not-installed'
  | 'unsupported-version'
  | 'failed-to-start'
  | 'plugin-not-loaded'
  | 'no-model'
  | 'untrusted';

export class Unavailable extends Error {
  override readonly name = 'Unavailable';

  constructor(
    readonly code: UnavailableCause,
    message: string,
  ) {
    super(message);
  }
}

/** OpenCode answered, and the answer was no. */
export class Rejected extends Error {
  override readonly name = 'Rejected';

  constructor(
    readonly code: 'gone' | 'invalid',
    message: string,
  ) {
    super(message);
  }
}

export class WriteFailed extends Error {
  override readonly name = 'WriteFailed';

  constructor(cause: unknown) {
    super(`Taskwright could not save, so nothing was changed or sent. ${messageOf(cause)}`, {
      cause,
    });
  }
}
