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
