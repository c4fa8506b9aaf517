import { once } from 'node:events';
import { startProgram } from '../engine/adapters/programs';
import type { Terminal } from '../engine/api/views';
import type { Context } from './context';
import { exitStatus } from './exit';

/** Hands the terminal to one of OpenCode's own interfaces, and returns the exit status once that has ended. */
export async function runOpenCode({ host, project }: Context, terminal: Terminal): Promise<number> {
  const { id, binary, args, env, directory } = terminal;
  const variables = Object.entries(env).map(([name, value]) => [name, value ?? undefined] as const);
  const child = startProgram(binary, args, {
    cwd: directory,
    env: { ...host.installation.env, ...Object.fromEntries(variables) },
    stdio: host.childStdio,
    windowsHide: false,
  });
  await once(child, 'exit');
  await project.act({ kind: 'close-terminal', id });
  return child.exitCode === 0 ? exitStatus.done : exitStatus.failed;
}
