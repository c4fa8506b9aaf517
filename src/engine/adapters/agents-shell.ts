import path from 'node:path';
import which from 'which';

/**
 * The shell that OpenCode gives agents on Windows: the one in its config or else in `SHELL`, if that
 * exists, and otherwise the first there is of PowerShell 7, Windows PowerShell, Git Bash and cmd.exe.
 */
export function agentsShellOnWindows(env: NodeJS.ProcessEnv, configured?: string): string {
  const find = (program: string | undefined): string | undefined =>
    (program && which.sync(program, { path: variable(env, 'PATH'), nothrow: true })) || undefined;
  const gitBash = (): string | undefined => {
    const git = find('git');
    return find(env.OPENCODE_GIT_BASH_PATH ?? (git && path.join(git, '../../bin/bash.exe')));
  };
  const wanted = configured || env.SHELL || '';
  const { name } = path.win32.parse(wanted.toLowerCase());
  // The `bash` on PATH is that of WSL, and Git Bash may name itself by a path that only it knows.
  const meansGitBash = name === 'bash' && /^(\/|[^\\/]*$)/.test(wanted);
  return (
    (meansGitBash ? gitBash() : undefined) ??
    (/^(fish|nu)$/.test(name) ? undefined : find(wanted)) ??
    find('pwsh') ??
    find('powershell') ??
    gitBash() ??
    cmdOf(env)
  );
}

export function cmdOf(env: NodeJS.ProcessEnv): string {
  return variable(env, 'COMSPEC') ?? 'cmd.exe';
}

/** Windows ignores the case of a variable's name, but a copy of the environment does not. */
export function variable(env: NodeJS.ProcessEnv, name: string): string | undefined {
  return Object.entries(env).find(([each]) => each.toUpperCase() === name)?.[1];
}
