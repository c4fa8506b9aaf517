// Questions at the terminal. The library is loaded by the first one.

import type * as clack from '@clack/prompts';
import { Exit } from './exit';

interface Choice<Value> {
  value: Value;
  label: string;
  hint?: string;
}

/** Each rejects on Ctrl+C or Escape, and when `signal` says that the answer is no longer needed. */
export class Prompts {
  private readonly common: clack.CommonOptions;

  constructor(signal?: AbortSignal) {
    this.common = { output: process.stderr, signal };
  }

  confirm(message: string, initialValue = false): Promise<boolean> {
    return ask(({ confirm }) => confirm({ ...this.common, message, initialValue }));
  }

  select(message: string, options: Choice<string>[]): Promise<string> {
    return ask(({ select }) => select({ ...this.common, message, options }));
  }

  /** With `initialValues`, unticking them all is an answer too. */
  several(message: string, options: Choice<string>[], initialValues?: string[]): Promise<string[]> {
    return ask(({ multiselect }) =>
      multiselect({ ...this.common, message, options, initialValues, required: !initialValues }),
    );
  }

  text(message: string, initialValue?: string): Promise<string> {
    const validate = (typed = ''): string | undefined =>
      typed.trim() ? undefined : 'Write something.';
    return ask(({ text }) => text({ ...this.common, message, initialValue, validate }));
  }
}

async function ask<T>(prompt: (library: typeof clack) => Promise<T>): Promise<Exclude<T, symbol>> {
  const answer = await prompt(await import('@clack/prompts'));
  if (typeof answer === 'symbol') throw new Exit('interrupted', 'Cancelled.');
  return answer as Exclude<T, symbol>;
}
