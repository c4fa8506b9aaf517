import * as z from 'zod';
import { type Failure, failureOf, Refusal } from '../engine/api/errors';

/** Something that a page can ask its host to do. */
export interface Call<Args, Result, Context> {
  args: z.ZodType<unknown, Args>;
  run(args: never, context: Context): Result | Promise<Result>;
}

export type Calls<Context> = Record<string, Call<unknown, unknown, Context>>;

/** `subject` is the key of the params. It changes when a preview's tab is used again. */
interface About {
  subject: string;
  params: unknown;
  /** The window is in Restricted Mode. */
  isRestricted?: boolean;
}

export type ToPage =
  | ({ kind: 'model'; model: unknown } & About)
  /** Some of the model's fields, to lay over the last one. */
  | ({ kind: 'patch'; patch: object } & About)
  | ({ kind: 'broken'; message: string } & About)
  | { kind: 'reply'; id: number; value?: unknown; failure?: Failure };

const callSchema = z.object({ id: z.number(), name: z.string(), args: z.unknown().optional() });

/** Gives the calls of one page their context type. */
export function callsWith<Context>() {
  return <Schema extends z.ZodType, Result>(
    args: Schema,
    run: (args: z.output<Schema>, context: Context) => Result | Promise<Result>,
  ): Call<z.input<Schema>, Result, Context> => ({
    args: args as z.ZodType<unknown, z.input<Schema>>,
    run,
  });
}

/** A page's message is outside data. One that does not fit runs nothing. */
export async function replyTo<Context>(
  calls: Calls<Context>,
  message: unknown,
  context: Context,
): Promise<ToPage | undefined> {
  const envelope = callSchema.safeParse(message).data;
  if (!envelope) return undefined;
  const { id, name } = envelope;
  try {
    const call = Object.hasOwn(calls, name) ? calls[name] : undefined;
    const args = call?.args.safeParse(envelope.args);
    if (!call || !args?.success)
      throw new Refusal('invalid', 'The page sent something unexpected, and nothing was done.');
    return { kind: 'reply', id, value: await call.run(args.data as never, context) };
  } catch (error) {
    return { kind: 'reply', id, failure: failureOf(error) };
  }
}
