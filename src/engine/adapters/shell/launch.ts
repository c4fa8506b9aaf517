// The program and arguments that run a user's command, in a way that ends all that it starts.

import path from 'node:path';
import which from 'which';
import { isPowerShell } from '../../evidence/powershell';
import { hasPipe } from '../../evidence/shell-syntax';
import type { CommandRun } from '../../model/ports';
import { agentsShellOnWindows, cmdOf, variable } from '../agents-shell';
import { scriptFor } from './powershell-script';

export interface Launch {
  program: string;
  args: string[];
  variables?: NodeJS.ProcessEnv;
}

/** Returns nothing for a check whose pipe would hide a failure in every shell at hand. */
type LaunchOf = (command: string, run: CommandRun, env: NodeJS.ProcessEnv) => Launch | undefined;

// The watcher ends the whole process group when its pipe closes, which also happens if we are killed.
const watched =
  'exec 3<&0 </dev/null; (read _ <&3; kill -s KILL 0) >/dev/null 2>&1 & "$0" "$@" 3<&-';

/** Carries a command through PowerShell to another shell, so that it needs no quoting. */
const commandVariable = 'TASKWRIGHT_COMMAND';

export const launchOnUnix: LaunchOf = (command, { isCheck, launcher }, env) => {
  const shell = isCheck && hasPipe(command) ? shellWithPipefail(env) : [env.SHELL || '/bin/sh'];
  return (
    shell && {
      program: '/bin/sh',
      args: ['-c', watched, ...(launcher?.prefix ?? []), ...shell, '-c', command],
    }
  );
};

/** PowerShell always comes first, since it holds the job that the command's processes belong to. */
export const launchOnWindows: LaunchOf = (command, { isCheck, isScripted }, env) => {
  const agentsShell = agentsShellOnWindows(env);
  const program = isPowerShell(agentsShell) ? agentsShell : powerShellIn(env);
  const inPowerShell = (text: string): Launch => ({
    program,
    args: ['-NoLogo', '-NoProfile', '-NonInteractive', '-Command', scriptFor(text)],
    // Python would write to a pipe in the system's old code page.
    variables: { PYTHONIOENCODING: env.PYTHONIOENCODING ?? 'utf-8', [commandVariable]: command },
  });
  // npm runs a package's scripts in cmd.exe, whichever shell has started npm.
  const shell = isScripted ? cmdOf(env) : agentsShell;
  if (isPowerShell(shell)) return inPowerShell(command);

  const needsPipefail = isCheck && hasPipe(command);
  const { name } = path.win32.parse(shell.toLowerCase());
  if (needsPipefail && !/^(bash|zsh|ksh)$/.test(name)) return undefined;
  // After `--%`, PowerShell fills in %variables% and passes the rest of the line on as it is.
  // PowerShell 7 does so only in its legacy mode.
  const line =
    name === 'cmd'
      ? `/d /s /c "%${commandVariable}%"`
      : `${needsPipefail ? '-o pipefail ' : ''}-c "eval \\"$${commandVariable}\\""`;
  const quoted = `'${shell.replace(/['\u2018-\u201B]/g, '$&$&')}'`;
  return inPowerShell(`$PSNativeCommandArgumentPassing = 'Legacy'; & ${quoted} --% ${line}`);
};

/** Not every `sh` has that option. */
function shellWithPipefail(env: NodeJS.ProcessEnv): string[] | undefined {
  const shell = /\/(bash|zsh|ksh)$/.test(env.SHELL ?? '')
    ? env.SHELL
    : which.sync('bash', { path: env.PATH, nothrow: true });
  return shell ? [shell, '-o', 'pipefail'] : undefined;
}

function powerShellIn(env: NodeJS.ProcessEnv): string {
  const system = variable(env, 'SYSTEMROOT') ?? String.raw`C:\Windows`;
  return (
    which.sync('pwsh', { path: variable(env, 'PATH'), nothrow: true }) ??
    path.join(system, 'System32/WindowsPowerShell/v1.0/powershell.exe')
  );
}
