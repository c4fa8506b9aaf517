// A check as the row of programs that it runs, with its scripts and make targets opened up.

import path from 'node:path';
import type { Invocation } from '../../model/evidence';
import { fileRunBy, isCheckName, kindOf } from '../commands';
import type { ReadFile } from '../proposals';
import { parseManifest } from '../scripts';
import { chainOf, type Link, type Word } from '../shell-syntax';
import { recipeOf } from './makefile';

const deepest = 8;

/** One program of a check. Each runs only if those before it have succeeded. */
export interface Stage extends Link, Place {
  /** The stage is plainly a check, so it is safe to run even after an earlier one has failed. */
  isCheck: boolean;
}

interface Place {
  folder: string;
  /** What the shell must do first, such as an `export`. */
  preamble: string[];
  isScripted: boolean;
}

export function stagesOf(command: string, read: ReadFile): Stage[] {
  return stagesIn(command, { folder: '.', preamble: [], isScripted: false }, read, 0);
}

export function valuesOf({ words }: { words: Word[] }): string[] {
  return words.map(({ value }) => value);
}

export function withWords(stage: Stage, words: Word[]): Stage {
  const text = [stage.assignments, ...words.map((word) => word.text), stage.redirections];
  return { ...stage, words, text: text.filter(Boolean).join(' ') };
}

/** The stages must be in one folder. */
export function invocationOf(...stages: [...Stage[], Stage]): Invocation {
  const { folder, preamble } = stages.at(-1) as Stage;
  return {
    // cmd.exe would make a space before `&&` part of the value that `set` gives.
    command: [...preamble, ...stages.map(({ text }) => text)].reduce(
      (line, next, index) =>
        line + (/^set \w+=/.test(preamble[index - 1] ?? '') ? '&& ' : ' && ') + next,
    ),
    ...(folder !== '.' && { folder }),
    ...(stages.some(({ isScripted }) => isScripted) && { isScripted: true }),
  };
}

function stagesIn(command: string, start: Place, read: ReadFile, depth: number): Stage[] {
  let place = start;
  return chainOf(command).flatMap((link) => {
    const [name = '', operand = '', ...more] = valuesOf(link);
    if (name === 'cd' && /^[\w.][\w./ @-]*$/.test(operand) && more.length === 0) {
      place = { ...place, folder: path.posix.join(place.folder, operand) };
      return [];
    }
    if (/^(cd|export|set|unset|source|\.)$/.test(name)) {
      place = { ...place, preamble: [...place.preamble, link.text] };
      return [];
    }
    const isCheck = isPlainlyCheck(link);
    const readHere: ReadFile = (file) => read(path.posix.join(place.folder, file));
    const scripts = depth < deepest ? scriptsOf(link, readHere) : undefined;
    const lines = scripts ?? (depth < deepest ? recipeOf(valuesOf(link), readHere) : undefined);
    if (!lines) return [{ ...link, ...place, isCheck }];
    const inner: Place = {
      folder: place.folder,
      preamble: [...place.preamble, ...(link.assignments ? [`export ${link.assignments}`] : [])],
      isScripted: place.isScripted || scripts !== undefined,
    };
    const stages = lines.flatMap((line) => stagesIn(line, inner, read, depth + 1));
    // A script named "lint" that runs one program is a check, whatever that program is called.
    return stages.map((each) => ({
      ...each,
      isCheck: each.isCheck || (isCheck && stages.length === 1),
    }));
  });
}

function isPlainlyCheck(link: Link): boolean {
  const file = fileRunBy(valuesOf(link));
  return (
    kindOf(link.text) === 'check' ||
    (file !== undefined && isCheckName(path.posix.parse(file).name))
  );
}

/** The lines that a package manager would run, unless its options ask for more than this package's scripts. */
function scriptsOf({ words, redirections }: Link, read: ReadFile): string[] | undefined {
  const [manager = '', ...rest] = words
    .filter(({ value }) => !/^(-s|--silent)$/.test(value))
    .map(({ text }, index) => (index === 0 ? text.replace(/\.(cmd|exe)$/i, '') : text));
  if (redirections || !/^(npm|pnpm|yarn|bun|npm-run-all|run-[sp])$/.test(manager)) return undefined;
  const { scripts = {} } = parseManifest(read('package.json')) ?? {};
  const linesOf = (name: string, args: string[] = []): string[] =>
    [scripts[`pre${name}`], [scripts[name], ...args].join(' '), scripts[`post${name}`]].filter(
      (line) => line !== undefined,
    );
  const isScript = (name: string): boolean => Object.hasOwn(scripts, name);
  if (manager.includes('-'))
    return rest.every(isScript) ? rest.flatMap((name) => linesOf(name)) : undefined;

  const saysRun = /^run(-script)?$/.test(rest[0] ?? '');
  const [name = '', ...args] = saysRun ? rest.slice(1) : rest;
  const needsRun = manager === 'bun' || (manager === 'npm' && name !== 'test');
  const hasOwnOptions =
    manager === 'npm' && args[0] !== '--' && args.some((each) => each.startsWith('-'));
  if (!isScript(name) || (needsRun && !saysRun) || hasOwnOptions) return undefined;
  return linesOf(name, args[0] === '--' ? args.slice(1) : args);
}
