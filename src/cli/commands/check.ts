import { checkLine, listed } from '../../engine/api/text';
import type { CheckResult } from '../../engine/api/views';
import { type Context, quoted } from '../context';
import { collect, type HostedCommand } from '../define';
import { Exit, exitStatus } from '../exit';
import { safe } from '../safe-text';
import { chooseChecks, proposedChecksText, tellOfSandbox } from '../starting';
import { line } from '../task-text';
import type { Terminal } from '../terminal';
import { settleTrust } from '../trust';

export function defineCheck(program: HostedCommand): void {
  program
    .command('check')
    .description("run the project's checks, with no model")
    .option(
      '--check <command>',
      "run this command instead of the project's checks (repeatable)",
      collect,
    )
    .examples('taskwright check', 'taskwright check --trust --json')
    .handle(check);
}

async function check(context: Context, { check: checks }: { check?: string[] }): Promise<number> {
  const { colors, say } = context.terminal;
  const { project } = context;
  await settleTrust(context);
  await tellOfSandbox(context);
  if (!checks) await confirmProposed(context);
  project.subscribe((change) => {
    if (change.kind !== 'check-progress') return;
    const { command, done, all } = change.progress;
    say(colors.dim(`Running ${line(command)} (${done + 1} of ${all})`));
  });
  let interrupted = false;
  context.host.interrupts.on(() => {
    interrupted = true;
    void project.act({ kind: 'cancel-checks' });
  });
  const results = await project.act({ kind: 'run-checks', checks });
  const failed = results.filter(({ verdict }) => verdict !== 'passed');
  for (const { output } of failed) say(safe(output).trimEnd());
  context.result(
    results,
    results.flatMap((result) => linesOf(context.terminal, result)).join('\n'),
  );
  return interrupted
    ? exitStatus.interrupted
    : failed.length > 0
      ? exitStatus.failed
      : exitStatus.done;
}

function linesOf({ resultColors }: Terminal, result: CheckResult): string[] {
  const mark = result.verdict === 'passed' ? resultColors.green('✓') : resultColors.red('✗');
  return [
    `${mark} ${line(checkLine(result))}`,
    ...result.failing.map((name) => `    ${line(name)}`),
    ...(result.verdict === 'passed' ? [] : result.refusedWrites).map(
      (path) =>
        `    The sandbox refused a write to ${line(path)}. The setting sandbox.allowWrite can allow that, outside git's and Taskwright's own files.`,
    ),
  ];
}

/** A terminal asks the first time. With no prompt, the proposed checks are run if the folder is trusted. */
async function confirmProposed(context: Context): Promise<void> {
  const { canAsk, say } = context.terminal;
  const { checks, confirmed, inUse, required } = await context.project.checkChoices();
  const commands = checks.map(({ command }) => command);
  if (confirmed || commands.length === 0) return;
  if (!canAsk && inUse) return say(proposedChecksText(commands));
  if (!canAsk && required.length > 0) return;
  if (!canAsk) {
    const flags = commands.map((command) => `--check ${quoted(command)}`).join(' ');
    throw new Exit(
      'needsUser',
      `This folder is not trusted, so nothing was run. The project's checks seem to be ${listed(commands)}. To run them, add --trust, or name them: ${context.hint(`check ${flags}`)}`,
    );
  }
  await chooseChecks(
    context,
    commands,
    'The checks that you choose run now, and new tasks use them.',
  );
}
