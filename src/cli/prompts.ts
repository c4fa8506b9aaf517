// Questions at the terminal. The library is loaded by the first one.

import type * as clack from '@clack/prompts';
import { Exit } from './exit';

export interface Choice {
  value: string;
  label: string;
  hint?: string;
}

/** Each method rejects on Ctrl+C or Escape. */
export interface Prompts {
  confirm(message: string, initialValue?: boolean): Promise<boolean>;
  select(message: string, options: Choice[]): Promise<string>;
  /** With `initialValues`, unticking them all is an answer too. */
  several(message: string, options: Choice[], initialValues?: string[]): Promise<string[]>;
  text(message: string, initialValue?: string): Promise<string>;
}

export function terminalPrompts(common: clack.CommonOptions): Prompts {
  const validate = (typed = ''): string | undefined =>
    typed.trim() ? undefined : 'Write something.';
  return {
    confirm: (message, initialValue = false) =>
      ask(({ confirm }) => confirm({ ...common, message, initialValue })),
    select: (message, options) => ask(({ select }) => select({ ...common, message, options })),
    several: (message, options, initialValues) =>
      ask(({ multiselect }) =>
        multiselect({ ...common, message, options, initialValues, required: !initialValues }),
      ),
    text: (message, initialValue) =>
      ask(({ text }) => text({ ...common, message, initialValue, validate })),
  };
}

async function ask<T>(prompt: (library: typeof clack) => Promise<T>): Promise<Exclude<T, symbol>> {
  const answer = await prompt(await import('@clack/prompts'));
  if (typeof answer === 'symbol') throw new Exit('interrupted', 'Cancelled.');
  return answer as Exclude<T, symbol>;
}
