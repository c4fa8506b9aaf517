// Which program in a stage runs the tests, and how it is made to go on after a failure.

import { isLinter, programName } from '../commands';
import type { Word } from '../shell-syntax';
import { type Stage, valuesOf, withWords } from './stages';

interface Runner {
  /** Matches from the program's name, and ends where its own arguments begin. */
  call: RegExp;
  /** The options by which it stops at a failure, and those that overrule a file of settings which says the same. */
  bail?: RegExp;
  goOn?: string[];
}

const runners = {
  node: { call: /^(node|tsx)(?=( \S+)* --test( |$))/ },
  jest: { call: /^jest/, bail: /^(-b|--bail(=.*)?)$/, goOn: ['--bail=0'] },
  vitest: { call: /^vitest( run)?/, bail: /^--bail(=.*)?$/, goOn: ['--bail=0'] },
  mocha: { call: /^_?mocha/, bail: /^(-b|--bail)$/, goOn: ['--no-bail'] },
  ava: { call: /^ava/, bail: /^--fail-fast$/, goOn: ['--no-fail-fast'] },
  bun: { call: /^bun test/, bail: /^--bail(=.*)?$/ },
  uvu: { call: /^uvu/, bail: /^(-b|--bail)$/ },
  playwright: {
    call: /^playwright test/,
    bail: /^(-x|--max-failures(=.*)?)$/,
    goOn: ['--max-failures=0'],
  },
  pytest: { call: /^py\.?test/, goOn: ['--maxfail=0', '--continue-on-collection-errors'] },
  unittest: { call: /^unittest/, bail: /^(-[bcqv]*f[bcqv]*|--failfast)$/ },
  go: { call: /^go test/, bail: /^--?failfast$/ },
  cargo: { call: /^cargo( \+\S+)? test/, bail: /^--no-fail-fast$/, goOn: ['--no-fail-fast'] },
  nextest: {
    call: /^cargo( \+\S+)? nextest run/,
    bail: /^--((no-)?fail-fast|max-fail(=.*)?)$/,
    goOn: ['--no-fail-fast'],
  },
} satisfies Record<string, Runner>;

export type RunnerName = keyof typeof runners;

export interface RunnerCall {
  name: RunnerName;
  /** The words up to the runner's own arguments, such as `npx c8 mocha`. */
  head: Word[];
  args: Word[];
}

export function runnerIn(stage: { words: Word[] }): RunnerCall | undefined {
  const values = valuesOf(stage);
  if (isLinter(values)) return undefined;
  for (const [index, value] of values.entries()) {
    const program = programName(value).replace(/\.[cm]?js$/, '');
    const line = [program, ...values.slice(index + 1)].join(' ');
    for (const [name, { call }] of Object.entries(runners)) {
      const [found] = call.exec(line) ?? [];
      if (!found || /\S/.test(line[found.length] ?? '')) continue;
      const end = index + found.split(' ').length;
      return {
        name: name as RunnerName,
        head: stage.words.slice(0, end),
        args: stage.words.slice(end),
      };
    }
  }
  return undefined;
}

/** Double quotes mean the same to every shell, for a text that `canBeQuoted` accepts. */
export function wordOf(value: string): Word {
  return { value, text: /^(?!@)[\w./@+=:-]+$/.test(value) ? value : `"${value}"` };
}

/** PowerShell ends a string at a curly quote too, and hands a word to a .cmd file without its quotes. */
export function canBeQuoted(value: string): boolean {
  return !/["$`\\%!\n&|<>^\u201C-\u201E]/.test(value);
}

/** Adds options after a runner's own, and before those that it passes on. */
export function withOptions(args: Word[], options: string[]): Word[] {
  const end = args.findIndex(({ value }) => value === '--');
  return args.toSpliced(end < 0 ? args.length : end, 0, ...options.map(wordOf));
}

export function hasBailOption({ name, args }: RunnerCall): boolean {
  const { bail }: Runner = runners[name];
  return args.some(({ value }) => bail?.test(value));
}

export function withoutBail(stage: Stage): Stage {
  const call = runnerIn(stage);
  if (!call) return stage;
  const { bail, goOn = [] }: Runner = runners[call.name];
  const isBail = (word?: Word): boolean => bail?.test(word?.value ?? '') ?? false;
  const kept = call.args.filter(
    (word, index) => !isBail(word) && !(isBail(call.args[index - 1]) && /^\d+$/.test(word.value)),
  );
  return withWords(stage, [...call.head, ...withOptions(kept, goOn)]);
}
