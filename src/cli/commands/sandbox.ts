import { sandboxText } from '../../engine/api/text';
import type { SandboxState } from '../../engine/api/views';
import type { Context } from '../context';
import type { HostedCommand } from '../define';
import { safe } from '../safe-text';
import { line } from '../task-text';

export function defineSandbox(program: HostedCommand): void {
  program
    .command('sandbox')
    .description("test the sandbox, and show where this folder's tasks may write")
    .option('--forget <path>', 'remove a path that you have always allowed')
    .examples(
      'taskwright sandbox',
      'taskwright sandbox --forget ~/.local/share/my-tool',
      'taskwright config sandbox required',
      `taskwright config sandbox.allowWrite '["~/.local/share/my-tool"]'`,
    )
    .handleQuery(sandbox);
}

async function sandbox(context: Context, { forget }: { forget?: string }): Promise<void> {
  if (forget !== undefined) {
    await context.project.act({ kind: 'forget-write', path: context.pathOf(forget) });
    context.terminal.say(`${line(forget)} is no longer always allowed.`);
  }
  const state = await context.project.sandbox();
  context.result(state, safe(describeSandbox(state)));
}

export function describeSandbox(state: SandboxState): string {
  const usual =
    "Commands can write only in their task's folder, the temporary folder and the caches of package managers. Reading and the network are not limited.";
  return [state.kind === 'on' && usual, sandboxText(state)].filter(Boolean).join('\n');
}
