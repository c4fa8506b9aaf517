import path from 'node:path';
import { type Command, parse, type PipelineNode, type Statement } from 'unbash';
import type { Dialect } from '../model/evidence';
import { leadingFolder, windowsScriptIn } from './powershell';

const doesNothing = new Set(['true', ':', 'echo', 'printf', 'cd', 'pwd', 'sleep', 'export']);
const shells = new Set(['sh', 'bash', 'zsh', 'dash']);
/** A statement of these may come before the check: it has no verdict to hide. */
const preparations = new Set(['cd', 'export', 'set', 'unset', 'source', '.']);

/** Why a command's exit status says nothing about the check in it, if that is so. */
export function maskIn(command: string, { pipefail = false } = {}): string | undefined {
  const statements = parse(command).commands;
  return (
    maskInList(statements, pipefail) ??
    (checksNothing(statements) ? 'it checks nothing' : undefined)
  );
}

function partsOf(statements: readonly Statement[]): PipelineNode[] {
  return statements.flatMap(({ command: node }) =>
    node.type === 'AndOr' ? node.commands : [node],
  );
}

function checksNothing(statements: readonly Statement[]): boolean {
  return partsOf(statements).every(isIdle);
}

function isIdle(node: PipelineNode): boolean {
  if (node.type === 'Subshell' || node.type === 'BraceGroup')
    return checksNothing(node.body.commands);
  if (node.type !== 'Command') return false;
  const script = scriptIn(node);
  if (script !== undefined) return checksNothing(parse(script).commands);
  return doesNothing.has(path.basename(nameOf(node) ?? ':'));
}

function maskInList(statements: readonly Statement[], pipefail: boolean): string | undefined {
  if (statements.some(({ background }) => background))
    return '"&" does not wait for its exit status';
  const hidden = statements.slice(0, -1).some(({ command }) => {
    return command.type !== 'Command' || !preparations.has(nameOf(command) ?? 'export');
  });
  if (hidden) return 'after ";" or a new line, only the last command\'s exit status counts';
  const last = statements.at(-1)?.command;
  if (last?.type !== 'AndOr') return last && maskInNode(last, pipefail);
  if (last.operators.includes('||')) return '"||" hides its exit status';
  return last.commands.map((each) => maskInNode(each, pipefail)).find(Boolean);
}

function maskInNode(node: PipelineNode, pipefail: boolean): string | undefined {
  switch (node.type) {
    case 'Pipeline':
      if (node.commands.length > 1 && !pipefail) return '"|" hides its exit status';
      if (node.prefixes.some(({ type }) => type === 'Negation'))
        return '"!" inverts its exit status';
      return node.commands.map((each) => maskInNode(each, pipefail)).find(Boolean);
    case 'Redirected':
      return maskInNode(node.command, pipefail);
    case 'Subshell':
    case 'BraceGroup':
      return maskInList(node.body.commands, pipefail);
    case 'Command': {
      const name = nameOf(node);
      if (name === 'exit' || name === 'trap') return `"${name}" replaces its exit status`;
      const script = scriptIn(node);
      return script === undefined ? undefined : maskInList(parse(script).commands, false);
    }
    case 'TestCommand':
    case 'ArithmeticCommand':
      return undefined;
    default:
      return 'a loop or condition hides its exit status';
  }
}

function nameOf(command: Command): string | undefined {
  return command.name && valueOf(command.name);
}

function wordsOf(command: Command): string[] {
  return command.args.map(valueOf);
}

/** A backslash before a letter escapes nothing, so a word such as `tests\unit` is a path on Windows. */
function valueOf(word: Command['args'][number]): string {
  if (word.type !== 'Word') return word.text;
  const isWindowsPath = /^[\w.:@-]+(\\\.?[\w@][\w.@-]*|\\\.\.)+\\?$/.test(word.text);
  return isWindowsPath ? word.text.replaceAll('\\', '/') : word.value;
}

/** The script that `bash -c`, `pwsh -c` or `eval` would run, also behind `env` or `timeout`. */
function scriptIn(command: Command): string | undefined {
  const words = [nameOf(command) ?? '', ...wordsOf(command)];
  if (words[0] === 'eval') return words.slice(1).join(' ');
  const ofWindows = windowsScriptIn(words);
  if (ofWindows !== undefined) return ofWindows;
  const shell = words.findIndex((word) => shells.has(path.basename(word)));
  const flag = words.findIndex((word, index) => index > shell && /^-[a-z]*c$/.test(word));
  return shell >= 0 && flag >= 0 ? words[flag + 1] : undefined;
}

/** The words of each program that a command runs. One inside a loop or a condition has none. */
export function programsIn(command: string): string[][] {
  return partsOf(parse(command).commands).flatMap(programsInNode);
}

function programsInNode(node: PipelineNode): string[][] {
  switch (node.type) {
    case 'Pipeline':
      return node.commands.flatMap(programsInNode);
    case 'Redirected':
      return programsInNode(node.command);
    case 'Subshell':
    case 'BraceGroup':
      return partsOf(node.body.commands).flatMap(programsInNode);
    case 'Command': {
      const script = scriptIn(node);
      return script === undefined ? [[nameOf(node) ?? ':', ...wordsOf(node)]] : programsIn(script);
    }
    default:
      return [[]];
  }
}

/** `text` is as it was written, with its quotes. */
export interface Word {
  text: string;
  value: string;
}

/** One command of a chain. It has no `words` unless it is a single program. */
export interface Link {
  text: string;
  assignments: string;
  words: Word[];
  redirections: string;
}

/** The commands that `&&` joins. Anything else is one link. */
export function chainOf(command: string): Link[] {
  const statements = parse(command).commands;
  const isChain =
    statements.length === 1 &&
    statements.every(
      ({ command: node, background }) =>
        !background && (node.type !== 'AndOr' || !node.operators.includes('||')),
    );
  const whole = (text: string): Link => ({ text, assignments: '', words: [], redirections: '' });
  if (!isChain) return [whole(command)];
  const written = (nodes: readonly { pos: number; end: number }[]): string =>
    nodes.map(({ pos, end }) => command.slice(pos, end)).join(' ');
  return partsOf(statements).map((node) => {
    if (node.type !== 'Command' || !node.name) return whole(written([node]));
    const words = [node.name, ...node.args].map((word) => ({
      text: word.text,
      value: valueOf(word),
    }));
    const assignments = written(node.prefix.filter(({ type }) => type === 'Assignment'));
    return { text: written([node]), assignments, words, redirections: written(node.redirects) };
  });
}

export function hasPipe(command: string): boolean {
  return partsOf(parse(command).commands).some(holdsPipe);
}

function holdsPipe(node: PipelineNode): boolean {
  switch (node.type) {
    case 'Pipeline':
      return node.commands.length > 1 || node.commands.some(holdsPipe);
    case 'Redirected':
      return holdsPipe(node.command);
    case 'Subshell':
    case 'BraceGroup':
      return partsOf(node.body.commands).some(holdsPipe);
    default:
      return false;
  }
}

const writer = /^(cp|mv|ln|sed|tee|touch|patch)\s|^(echo|printf|cat)\s[^]*>(?!&|\s*\/dev\/null)/;

/** Whether a command sets out to write a file, as `cp x a.js && npm test` does. */
export function writesByName(command: string, file: string): boolean {
  const name = path.posix.basename(file);
  if (!command.includes(name)) return false;
  return writersIn(command).some((part) => part.includes(name));
}

/** The parts of a command whose purpose is to write a file. */
export function writersIn(command: string): string[] {
  return partsOf(parse(command).commands)
    .map(({ pos, end }) => command.slice(pos, end))
    .filter((part) => writer.test(part));
}

/** Takes a leading `cd x &&` and a trailing `2>&1` off, so that one check has one spelling. */
export function plainForm(text: string, shell?: Dialect): { command: string; cd?: string } {
  const command = text.trim().replace(/\s+2>&1$/, '');
  if (shell) return leadingFolder(command);
  const [only, ...others] = parse(command).commands;
  if (only?.command.type !== 'AndOr' || others.length || only.command.operators[0] !== '&&')
    return { command };
  const [first, second] = only.command.commands;
  if (first?.type !== 'Command' || nameOf(first) !== 'cd' || !second) return { command };
  const [cd, ...more] = wordsOf(first);
  return cd && !more.length && !/^[-~]|[$`]/.test(cd)
    ? { command: command.slice(second.pos), cd }
    : { command };
}

/**
 * What a model may have asked for, where a plugin of the user's has put a program such as `rtk` in front
 * of each part. OpenCode 1 keeps only the rewritten command. Any other first word may not even wait for
 * the rest, as `setsid` need not, so it counts only where tests were seen to run.
 */
export function withoutWrapper(command: string, ranTests: boolean): string | undefined {
  const [, wrapper, rest] = /^([\w./-]+) +([a-z][\w.-]*(?: .*)?)$/.exec(command) ?? [];
  return wrapper === 'rtk' || ranTests
    ? rest?.replaceAll(`&& ${wrapper ?? ''} `, '&& ')
    : undefined;
}
