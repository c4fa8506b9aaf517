// Rewrites PowerShell as a POSIX command with the same programs and the same way to its exit status, so
// that one set of rules judges both. What it does not know becomes a condition, which is no evidence.

import type { Dialect } from '../model/evidence';

const unknown = 'if unknown; then :; fi';
const token =
  /<#[^]*?#>|#.*|--%[^\n|]*|\d?>>?(?:&\d)?|&&|\|\||[;\n|&(){}]|(?:'(?:[^']|'')*'|"(?:[^"`]|`[^]|"")*"|`[^]|[^\s;|&(){}>'"`])+|\S/g;
const assignment = /^\s*\$(?:env:)?\w+\s*=\s*(?:'[^']*'|"[^"$]*"|\d+|\$\w+)\s*(?=[;\n])/i;
/** Runs its body only after a success, and otherwise leaves the failure as the exit status. */
const onSuccess = /[;\n]\s*if\s*\(\s*\$\?\s*\)\s*\{([^{};\n]*)\}(?!\s*else)/gi;

const cmdlets: [RegExp, string][] = [
  [/^(set-location|push-location|sl|chdir|pushd|cd)$/i, 'cd'],
  [/^(write-\w+|out-(null|string|host))$/i, 'echo'],
  [/^(get-\w+|select-\w+|test-path|measure-object|format-\w+|dir|gci|gc|sls)$/i, 'ls'],
  [/^(start-sleep)$/i, 'sleep'],
];

export function isPowerShell(program: string): boolean {
  return /(^|[\\/])(pwsh|powershell)(\.exe)?$/i.test(program);
}

export interface Token {
  text: string;
  at: number;
}

export function tokensOf(script: string): Token[] {
  return [...script.matchAll(token)].map(({ 0: text, index: at }) => ({ text, at }));
}

export function posixOf({ command, shell }: { command: string; shell?: Dialect }): string {
  return shell ? fromPowerShell(command) : command;
}

export function fromPowerShell(script: string): string {
  const prefix = assignment.exec(script)?.[0];
  if (prefix) return `export _; ${fromPowerShell(script.slice(prefix.length + 1))}`;
  const tokens = script.replace(onSuccess, ' && $1').match(token) ?? [];
  const words: string[] = [];
  let program: string | undefined;
  for (const each of tokens.filter((text) => !/^<?#/.test(text))) {
    if (/^([(){}'"`]$|--%)/.test(each) || (program === undefined && each.startsWith('$')))
      return unknown;
    if (each === '&' && program === undefined) continue;
    if (/^(&&?|\|\|?|;|\n)$/.test(each)) {
      words.push(each);
      program = undefined;
    } else if (/^\d?>/.test(each)) {
      words.push(each);
    } else {
      const isFirst = program === undefined;
      program ??= programOf(unquoted(each));
      if (/^(iex|invoke-\w+|start(-process|-job)?)$/i.test(program)) return unknown;
      words.push(quoted(isFirst ? program : unquoted(each)));
    }
  }
  return words.join(' ');
}

/** The script that a program's words hand to PowerShell or `cmd`, as a POSIX command. */
export function windowsScriptIn(words: string[]): string | undefined {
  const at = words.findIndex((word) => isPowerShell(word) || /^cmd(\.exe)?$/i.test(word));
  if (at < 0) return undefined;
  const rest = words.slice(at + 1);
  if (!isPowerShell(words[at] ?? '')) {
    const script = /^(?:\/\w )*\/+c (.*)/is.exec(rest.join(' '))?.[1];
    return (
      script && (/[&|]/.test(script.replace(/&&|>&\d/g, '')) ? unknown : fromPowerShell(script))
    );
  }
  // A flag may be cut short, and Windows PowerShell needs none.
  const flag = rest.findIndex(
    (word) => word.length > 1 && '-command'.startsWith(word.toLowerCase()),
  );
  const start = flag >= 0 ? flag + 1 : rest.findIndex((word) => /[\s|;]/.test(word));
  return start < 0 ? undefined : fromPowerShell(rest.slice(start).join(' '));
}

/** Takes a leading change of folder off, in the spellings that stop when it fails. */
export function leadingFolder(script: string): { command: string; cd?: string } {
  const [, folder, command] =
    /^(?:cd|set-location)\s+('[^']*'|"[^"$]*"|[^\s;&$~-][^\s;&$]*)\s*&&\s*([^;\n]+)$/i.exec(
      script.replace(onSuccess, ' && $1'),
    ) ?? [];
  return folder && command
    ? { command: command.trim(), cd: unquoted(folder).replaceAll('\\', '/') }
    : { command: script };
}

function programOf(word: string): string {
  const known = cmdlets.find(([names]) => names.test(word))?.[1];
  return known ?? word.replaceAll('\\', '/').replace(/\.(exe|cmd|bat)$/i, '');
}

function unquoted(word: string): string {
  return word.replace(/'((?:[^']|'')*)'|"((?:[^"`]|`[^]|"")*)"/g, '$1$2');
}

function quoted(word: string): string {
  return /^[\w./:=@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
