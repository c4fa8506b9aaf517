import { once } from 'node:events';
import { startProgram } from '../../engine/adapters/programs';
import type { HostedCommand } from '../define';
import { exitStatus } from '../exit';
import { settleTrust } from '../trust';

export function defineSignIn(program: HostedCommand): void {
  program
    .command('sign-in')
    .description("sign in to a provider, in OpenCode's own way, for Taskwright's tasks")
    .handle(async (context) => {
      await settleTrust(context);
      const { project } = context;
      const { binary, args, env, directory } = await project.act({ kind: 'sign-in' });
      const variables = Object.entries(env).map(
        ([name, value]) => [name, value ?? undefined] as const,
      );
      const child = startProgram(binary, args, {
        cwd: directory,
        env: { ...context.host.installation.env, ...Object.fromEntries(variables) },
        stdio: context.host.childStdio,
        windowsHide: false,
      });
      await once(child, 'exit');
      await project.act({ kind: 'refresh-opencode' });
      return child.exitCode === 0 ? exitStatus.done : exitStatus.failed;
    });
}
