// The two streams: progress and questions on standard error, the result on standard output.

import { createColors } from 'picocolors';
import type { Streams } from './host';
import { safe } from './safe-text';

export type Colors = ReturnType<typeof createColors>;

export interface Terminal extends Streams {
  /** Whether there is somebody to put a question to. */
  canAsk: boolean;
  /** Whether a person reads the result. Otherwise a program does, and it is left as it is. */
  isForPerson: boolean;
  canRedraw: boolean;
  /** For standard error. */
  colors: Colors;
  /** For standard output. */
  resultColors: Colors;
  /** These three write a line to standard error. Only `warn` makes its text safe. */
  say: (line: string) => void;
  sayDone: (line: string) => void;
  warn: (message: string) => void;
  /** These two write the result to standard output. */
  print: (text: string) => void;
  printJson: (value: unknown) => void;
}

export function terminalOn({ stdin, stdout, stderr }: Streams, env: NodeJS.ProcessEnv): Terminal {
  const isCapable = ['', '0', 'false'].includes(env.CI ?? '') && env.TERM !== 'dumb';
  const isForPerson = isCapable && stdout.isTTY === true;
  const canRedraw = isForPerson && stderr.isTTY === true;
  const colors = createColors(canRedraw && !env.NO_COLOR);
  const say = (line: string): void => void stderr.write(`${line}\n`);
  const print = (text: string): void => void (text && stdout.write(`${text.trimEnd()}\n`));
  return {
    stdin,
    stdout,
    stderr,
    canAsk: isCapable && stdin.isTTY === true && stderr.isTTY === true,
    isForPerson,
    canRedraw,
    colors,
    resultColors: createColors(isForPerson && !env.NO_COLOR),
    say,
    sayDone: (line) => say(`${colors.green('✓')} ${line}`),
    warn: (message) => say(`${colors.yellow('!')} ${safe(message)}`),
    print,
    printJson: (value) =>
      print(JSON.stringify(value, withSafeStrings, isForPerson ? 2 : undefined)),
  };
}

/** JSON escapes only some control characters, and `jq -r` would bring them all back. */
function withSafeStrings(_key: string, value: unknown): unknown {
  return typeof value === 'string' ? safe(value) : value;
}
