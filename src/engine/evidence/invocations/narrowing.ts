// How to run a check on some test files alone. A narrowed run counts only if the same run passes with
// the change, so a wrong guess here costs a run of the whole check and nothing else.

import path from 'node:path';
import { uniq } from 'lodash-es';
import picomatch from 'picomatch';
import { isAtOrBelow } from '../../base/paths';
import type { Invocation } from '../../model/evidence';
import { fileRunBy, isBuild, isLinter, isTestSource, kindOf } from '../commands';
import type { ReadFile } from '../proposals';
import { programsIn, type Word } from '../shell-syntax';
import {
  canBeQuoted,
  runnerIn,
  type RunnerName,
  withOptions,
  withoutBail,
  wordOf,
} from './runners';
import { invocationOf, type Stage, stagesOf, valuesOf, withWords } from './stages';

const mostFiles = 50;

export interface TestFile {
  path: string;
  text: string;
}

/** Returns the runner's new arguments, or nothing if it runs none of the files. Paths are from its folder. */
type Narrow = (args: Word[], files: TestFile[], read: ReadFile) => Word[] | undefined;

/** The options whose value may look like a path to tests, and is none. */
const takesValue =
  /^(-[rckmtop]|--(require|import|loader|config|root(dir)?|roots|dir|project|cov|ignore|exclude|deselect|\w*setup\w*|\w*ignore\w*))$/i;
const script = /\.[cm]?[jt]sx?$/;
const fixture = /(^|\/)_*(fixtures?|mocks|testdata)_*\//;

const narrowers: Partial<Record<RunnerName, Narrow>> = {
  node: byOperands(script),
  jest: byOperands(script),
  vitest: byOperands(script),
  pytest: byOperands(/(^|\/)(test_[^/]*|[^/]*_test|tests)\.py$/),
  // Mocha adds files to those of its settings, so the others are ignored instead.
  mocha(args, files) {
    const names = namesOf(files, script).filter((name) => !/[,{}()*?[\]]/.test(name));
    const pattern = names.length > 1 ? `{${names.join()}}` : names[0];
    return pattern ? withOptions(args, ['--ignore', `!**/${pattern}`]) : undefined;
  },
  unittest(args, files) {
    const modules = namesOf(files, /(^|\/)test[^/]*\.py$/).map(
      (name) => path.posix.parse(name).name,
    );
    const isFree = modules.length > 0 && !args.some(({ value }) => value.startsWith('-k'));
    return isFree
      ? withOptions(
          args,
          modules.flatMap((name) => ['-k', `${name}.`]),
        )
      : undefined;
  },
  go(args, files) {
    const packages = args.filter(({ value }) => /^\.(\/|$)/.test(value));
    const patterns = packages.length > 0 ? valuesOf({ words: packages }) : ['.'];
    const tests = files.filter(
      ({ path: file }) =>
        file.endsWith('_test.go') && patterns.some((each) => holdsGoFile(each, file)),
    );
    const names = tests.flatMap(
      ({ text }) => text.match(/(?<=^func )(Test|Example|Fuzz)\w*/gm) ?? [],
    );
    if (tests.length === 0 || args.some(({ value }) => /^--?(run|args)/.test(value)))
      return undefined;
    const folders = uniq(
      tests.map(({ path: file }) => `./${path.posix.dirname(file)}`.replace('./.', '.')),
    );
    // A method of a test suite is run by a function that may be in another file.
    const byName = names.length > 0 && !tests.some(({ text }) => /^func \(.*\) Test/m.test(text));
    const options = ['-v', '-count=1', ...(byName ? ['-run', `^(${names.join('|')})$`] : [])];
    return withOptions(
      args.filter((word) => !packages.includes(word)),
      [...options, ...folders],
    );
  },
  cargo(args, files, read) {
    if (
      args.some(({ value }) =>
        /^--(lib|bins?|tests?|doc|examples?|benches|all-targets)\b/.test(value),
      )
    )
      return undefined;
    const targets = namesOf(files, /\.rs$/).flatMap((file) => {
      const [, target] = /(?:^|\/)tests\/([^/.]+)(?:\.rs|\/main\.rs)$/.exec(file) ?? [];
      const [, crate] = /^(.*\/|)src\//.exec(file) ?? [];
      if (crate !== undefined) return read(`${crate}src/lib.rs`) === undefined ? '--bins' : '--lib';
      return target ? `--test=${target}` : [];
    });
    return targets.length > 0 ? withOptions(args, uniq(targets)) : undefined;
  },
};

/** One invocation for each runner in the check that runs any of the files. Each begins with what it needs built. */
export function narrowed(command: string, files: TestFile[], read: ReadFile): Invocation[] {
  if (files.length > mostFiles) return [];
  const stages = stagesOf(command, read);
  return stages.flatMap((whole, index) => {
    const stage = withoutBail(whole);
    const { folder } = stage;
    const call = runnerIn(stage);
    const own = files
      .map((file) => ({ ...file, path: path.posix.relative(`/${folder}`, `/${file.path}`) }))
      .filter(
        (file) =>
          !file.path.startsWith('../') && canBeQuoted(file.path) && !fixture.test(file.path),
      );
    const args =
      call && narrowers[call.name]?.(call.args, own, (name) => read(path.posix.join(folder, name)));
    const needed = stages.slice(0, index).filter(prepares);
    if (!args || needed.some((each) => each.folder !== folder)) return [];
    return invocationOf(...needed, withWords(stage, [...call.head, ...args]));
  });
}

/** Whether a later check may need what this one leaves behind, as from a build. */
export function preparesForOthers(command: string, read: ReadFile): boolean {
  const stages = stagesOf(command, read);
  const isUnknown = kindOf(command) === 'other' && !stages.some(({ isCheck }) => isCheck);
  return (isUnknown || programsIn(command).some(isBuild)) && !stages.some(runsTests);
}

export function hasTestRunner(command: string, read: ReadFile): boolean {
  return stagesOf(command, read).some(runsTests);
}

function prepares(stage: Stage): boolean {
  return !isLinter(valuesOf(stage)) && !runsTests(stage);
}

function runsTests(stage: Stage): boolean {
  return runnerIn(stage) !== undefined || isTestSource(fileRunBy(valuesOf(stage)) ?? '');
}

/** For a runner that takes paths. The files take the place of the command's own, and must be among them. */
function byOperands(runnable: RegExp): Narrow {
  return (args, files) => {
    const names = namesOf(files, runnable);
    const operands = args.filter(({ value }, index) => {
      const before = args[index - 1]?.value ?? '';
      if (value.startsWith('-') || takesValue.test(before)) return false;
      const mayBeValue = before.startsWith('-') && !before.includes('=') && before !== '--test';
      return !mayBeValue || isTestSource(value) || names.some((name) => covers(value, name));
    });
    const wanted = names.filter(
      (name) => operands.length === 0 || operands.some(({ value }) => covers(value, name)),
    );
    const others = args.filter((word) => !operands.includes(word));
    return wanted.length > 0 ? [...others, ...wanted.map(wordOf)] : undefined;
  };
}

function covers(operand: string, file: string): boolean {
  const pattern = path.posix.normalize(operand).replace(/\/$/, '');
  return pattern === '.' || isAtOrBelow(pattern, file) || picomatch.isMatch(file, pattern);
}

function holdsGoFile(pattern: string, file: string): boolean {
  const folder = path.posix.normalize(pattern.replace(/\/?\.\.\.$/, '')).replace(/\/$/, '');
  return pattern.endsWith('...') ? covers(folder, file) : folder === path.posix.dirname(file);
}

function namesOf(files: TestFile[], runnable: RegExp): string[] {
  return files.map((file) => file.path).filter((name) => runnable.test(name));
}
