import type { HostedCommand } from '../define';
import { runOpenCode } from '../opencode-terminal';
import { settleTrust } from '../trust';

export function defineSignIn(program: HostedCommand): void {
  program
    .command('sign-in')
    .description("sign in to a model provider through OpenCode, for Taskwright's tasks")
    .handle(async (context) => {
      await settleTrust(context);
      const { project } = context;
      const status = await runOpenCode(context, await project.act({ kind: 'sign-in' }));
      await project.act({ kind: 'refresh-opencode' });
      return status;
    });
}
