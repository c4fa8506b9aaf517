// The script that runs a user's command on Windows. It means the same to Windows PowerShell 5.1 and to
// PowerShell 7. Where a policy allows only the constrained language, each `try` is skipped.

import { uniq } from 'lodash-es';
import { type Token, tokensOf } from '../../evidence/powershell';

/**
 * Puts PowerShell, and so all that it starts, in a job that Windows ends when PowerShell does. Node has
 * put PowerShell in a job that ends with the runner, but that job lets grandchildren go.
 *
 * The array is a JOBOBJECT_EXTENDED_LIMIT_INFORMATION, whose class is 9. Its fifth number holds the
 * flags, and 0x2000 is JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE. The handle -1 means the calling process.
 */
const joinJob = `try {
  $kernel = Add-Type -PassThru -IgnoreWarnings -WarningAction Ignore -Name Job -Namespace Taskwright -MemberDefinition '
    [DllImport("kernel32")] public static extern IntPtr CreateJobObjectW(IntPtr security, IntPtr name);
    [DllImport("kernel32")] public static extern bool SetInformationJobObject(IntPtr job, int kind, int[] limits, int bytes);
    [DllImport("kernel32")] public static extern bool AssignProcessToJobObject(IntPtr job, IntPtr process);'
  $limits = [int[]]::new($(if ([IntPtr]::Size -eq 8) { 36 } else { 28 }))
  $limits[4] = 0x2000
  $job = $kernel::CreateJobObjectW([IntPtr]::Zero, [IntPtr]::Zero)
  [void] $kernel::SetInformationJobObject($job, 9, $limits, 4 * $limits.Length)
  [void] $kernel::AssignProcessToJobObject($job, [IntPtr]::new(-1))
} catch {}`;

/** This also sets the code page of the hidden console, which cmd.exe and other programs write in. */
const plainUtf8 = `try { $OutputEncoding = [Console]::OutputEncoding = [Text.UTF8Encoding]::new($false) } catch {}
if ($PSStyle) { try { $PSStyle.OutputRendering = 'PlainText' } catch {} }
$ProgressPreference = 'SilentlyContinue'`;

/** `$?` forgets a failure inside brackets, and `$LASTEXITCODE` knows only the last program of a pipe. */
const succeeded = '$? -and -not $LASTEXITCODE';

/** By itself PowerShell exits 0 or 1. A command that is not there gets 127, as in other shells. */
const exitWithStatus = `if (${succeeded}) { exit 0 }
if ($LASTEXITCODE) { exit $LASTEXITCODE }
if ($Error.Count -and $Error[0].FullyQualifiedErrorId -eq 'CommandNotFoundException') { exit 127 }
exit 1`;

/** One pipeline at the top of a command, with the token that ends it. */
interface Pipeline {
  text: string;
  /** Without those inside brackets, and without comments and line breaks. */
  tokens: Token[];
  end: string;
}

export function scriptFor(command: string): string {
  const pipelines = pipelinesOf(command.replaceAll('\r\n', '\n'));
  const body = pipelines.map((each, index) => {
    const text = withTrueStatus(each);
    // Windows PowerShell has neither operator.
    switch (pipelines[index - 1]?.end) {
      case '&&':
        return `if (${succeeded}) {\n${text}\n}`;
      case '||':
        return `if (-not (${succeeded})) {\n$global:LASTEXITCODE = 0\n${text}\n}`;
      default:
        return text;
    }
  });
  return [joinJob, plainUtf8, preferCmdShims(pipelines), ...body, '', exitWithStatus].join('\n');
}

/**
 * npm installs each program as a .ps1 and a .cmd file. PowerShell would take the first, which the
 * default execution policy forbids, and which may drop the `--` from its arguments.
 */
function preferCmdShims(pipelines: Pipeline[]): string {
  const names = pipelines
    .flatMap(({ tokens }) =>
      tokens.filter((_, index) => /^[|&]?$/.test(tokens[index - 1]?.text ?? '')),
    )
    .flatMap(({ text }) => (/^\w[\w-]*$/.test(text) ? `'${text}'` : []));
  return `foreach ($program in @(${uniq(names).join()})) {
  $shim = [string] (Get-Command $program -ErrorAction Ignore).Path -replace '[.]ps1$', '.cmd'
  if ($shim -like '*.cmd' -and (Test-Path -LiteralPath $shim)) { Set-Alias $program $shim }
}`;
}

function pipelinesOf(command: string): Pipeline[] {
  const pipelines: Pipeline[] = [];
  let [tokens, start, depth]: [Token[], number, number] = [[], 0, 0];
  for (const { text, at } of tokensOf(command)) {
    if (/^[)}]$/.test(text)) depth--;
    const goesOn = text === '\n' && /^$|[|,]$/.test(tokens.at(-1)?.text ?? '');
    if (depth === 0 && !goesOn && /^(&&|\|\||[;\n])$/.test(text)) {
      pipelines.push({ text: command.slice(start, at), tokens, end: text });
      [tokens, start] = [[], at + text.length];
    } else if (depth === 0 && !goesOn && !/^<?#/.test(text)) tokens.push({ text, at: at - start });
    if (/^[({]$/.test(text)) depth++;
  }
  return [...pipelines, { text: command.slice(start), tokens, end: '' }];
}

/** Mends the three ways in which PowerShell would give a plain command line a false status. */
function withTrueStatus({ text, tokens }: Pipeline): string {
  const words = tokens.map((each) => each.text);
  const mended = (word: string, index: number): string => {
    // A quoted path would only be printed.
    if (index === 0 && /^(["']).*\.(exe|com|cmd|bat)\1$/i.test(word)) return `& ${word}`;
    // Windows PowerShell would take any line of that stream for a failure. Both are read anyway.
    if (word === '2>&1' && words.filter((each) => /^(\||\d?>)/.test(each)).length === 1) return '';
    // Select-Object would end the program as soon as it has its lines, and call that a success.
    const program = words[words.lastIndexOf('|', index) + 1] ?? '';
    const stopsEarly = /^select(-object)?$/i.test(program) && /^-(f\w*|ind\w*)(:|$)/i.test(word);
    return stopsEarly && !words.some((each) => /^-wait$/i.test(each)) ? `-Wait ${word}` : word;
  };
  return tokens.reduceRight(
    (result, { text: word, at }, index) =>
      result.slice(0, at) + mended(word, index) + result.slice(at + word.length),
    text,
  );
}
