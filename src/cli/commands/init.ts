import { setUpText } from '../../engine/api/text';
import type { HostedCommand } from '../define';

export function defineInit(program: HostedCommand): void {
  program
    .command('init')
    .description(
      "write .taskwright/config.jsonc with this project's checks; no file is overwritten",
    )
    .option('--examples', 'add two playbooks with their briefs: an upgrade and a review')
    .handle(async (context, { examples = false }: { examples?: boolean }) => {
      const { say, sayDone } = context.terminal;
      const files = context.machine.repository(context.directory).setUp({ withExamples: examples });
      const written = files.filter(({ isNew }) => isNew).map(({ file }) => file);
      // Only a runner keeps the trust.
      if (context.options.trust) await context.runner.connect();
      context.result(written, written.join('\n'));
      sayDone(setUpText(files));
      if (!context.isTrusted)
        say(
          `The config takes effect once you trust this folder: ${context.hint('--trust doctor')}`,
        );
    });
}
