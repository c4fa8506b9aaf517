const refusalCodes = [
  /** What was typed, sent or saved makes no sense, or is past a limit. */
  'invalid',
  /** It makes sense, but not in the state that things are in. */
  'not-allowed',
  'not-found',
  /** Someone else changed or took it first. */
  'conflict',
  'merge-conflict',
  /** The folder's monthly limit is used up. */
  'limit-reached',
  /** The runner is of a release that this client cannot talk to. */
  'incompatible',
  /** The runner did not start, or ended before it answered. */
  'runner-lost',
  'newer-format',
  'unreadable',
] as const;

const unavailableCauses = [
  'not-installed',
  'unsupported-version',
  'failed-to-start',
  'plugin-not-loaded',
  'no-model',
  'untrusted',
] as const;

const codes = [...refusalCodes, ...unavailableCauses, 'gone', 'write-failed', 'internal'] as const;

export type RefusalCode = (typeof refusalCodes)[number];
export type UnavailableCause = (typeof unavailableCauses)[number];

/** Stable, so programs may act on a code. The prose beside it is for people, and may change. */
export type ErrorCode = (typeof codes)[number];

/** An error as plain data. */
export interface Failure {
  code: ErrorCode;
  message: string;
  /** The cause by form field, when a form can show it in place. */
  fields: Record<string, string>;
  /** Tells apart the refusals that share a code, such as `no-remote`. */
  reason?: string;
  /** The files that the failure is about. */
  paths?: string[];
}

type Details = Partial<Pick<Failure, 'fields' | 'reason' | 'paths'>>;

/** An expected "no". Nothing was changed, and the message says what to do instead. */
export class Refusal extends Error implements Failure {
  override readonly name = 'Refusal';
  readonly fields: Failure['fields'];
  readonly reason?: string;
  readonly paths?: string[];

  constructor(
    readonly code: RefusalCode,
    message: string,
    { fields = {}, reason, paths }: Details = {},
  ) {
    super(message);
    this.fields = fields;
    this.reason = reason;
    this.paths = paths;
  }
}

/** OpenCode cannot be used, and nothing was sent to it. */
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
  readonly code = 'write-failed';

  constructor(cause: unknown) {
    super(`Taskwright could not save, so nothing was changed or sent. ${messageOf(cause)}`, {
      cause,
    });
  }
}

export function refuseField(field: string, message: string, reason?: string): never {
  throw new Refusal('invalid', message, { fields: { [field]: message }, reason });
}

/** Why something is not allowed now. `reason` is for programs, and `message` for people. */
export type Obstacle = Required<Pick<Failure, 'reason' | 'message'>>;

export function obstacle(reason: string, message: string): Obstacle {
  return { reason, message };
}

export function refuseWith(found: Obstacle | undefined): void {
  if (found) throw new Refusal('not-allowed', found.message, { reason: found.reason });
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Goes by shape and not by class, since an error loses its class on the way to a client. */
export function failureOf(error: unknown): Failure {
  const {
    code,
    message = String(error),
    fields = {},
    reason,
    paths,
  } = Object(error) as Partial<Failure>;
  return {
    code: codes.find((known) => known === code) ?? 'internal',
    message,
    fields,
    ...(reason && { reason }),
    ...(paths && { paths }),
  };
}

/** The other way, for a failure that has come from another process. */
export function errorOf({ code, message, ...details }: Failure): Error {
  const refusal = refusalCodes.find((known) => known === code);
  return refusal
    ? new Refusal(refusal, message, details)
    : Object.assign(new Error(message), { code });
}

export function isRefusal(error: unknown): boolean {
  return error instanceof Error && error.name === 'Refusal';
}
