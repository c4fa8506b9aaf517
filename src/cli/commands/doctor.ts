import type { Repository } from '../../engine/api/drafts';
import { failureOf } from '../../engine/api/errors';
import { count, listed } from '../../engine/api/text';
import type { Context } from '../context';
import type { HostedCommand } from '../define';
import { exitStatus } from '../exit';
import { hasConfig } from '../locate';
import { judgeLoginStart, type Verdict } from '../login-finding';
import { remedyFor } from '../remedies';
import { safe } from '../safe-text';
import type { Terminal } from '../terminal';
import { describeSandbox } from './sandbox';

interface Finding extends Verdict {
  name: string;
}

export function defineDoctor(program: HostedCommand): void {
  program
    .command('doctor')
    .description(
      'check OpenCode, git, the runner, the sandbox, the login service and .taskwright, and say how to fix each problem',
    )
    .handle(doctor);
}

async function doctor(context: Context): Promise<number> {
  const { machine, runner, project } = context;
  const findings: Finding[] = [];
  function record(finding: Finding): void {
    findings.push(finding);
    if (!context.options.json) context.terminal.print(describeFinding(context.terminal, finding));
  }
  async function examine(
    name: string,
    remedy: string,
    look: () => Promise<string | { warning: string }>,
  ): Promise<boolean> {
    const finding = await look().then(
      (found): Finding =>
        typeof found === 'string'
          ? { name, ok: true, detail: found }
          : { name, ok: true, warning: true, detail: found.warning },
      (error: unknown): Finding => {
        const { code, message } = failureOf(error);
        return { name, ok: false, detail: message, remedy: remedyFor(code) ?? remedy };
      },
    );
    record(finding);
    return finding.ok;
  }

  const hasOpenCode = await examine(
    'OpenCode',
    'Reinstall OpenCode: https://opencode.ai/docs/',
    async () => {
      const found = await context.findOpenCode();
      return `${found.version}, at ${found.path}`;
    },
  );
  await examine('git', 'Get it from https://git-scm.com/downloads', () => machine.gitVersion());
  const { home } = context.host.installation;
  const hasRunner = await examine(
    'Runner',
    `Make ${home} writable, or set TASKWRIGHT_HOME.`,
    async () => {
      await runner.connect();
      await context.listing();
      const status = await runner.status();
      return `${status?.version}, as process ${status?.pid}, with its data in ${context.root}`;
    },
  );
  if (hasRunner && hasOpenCode)
    await examine('Models', `See why with: ${context.hint('runner log')}`, async () => {
      await project.act({ kind: 'refresh-opencode' });
      const { models, loginNote } = await project.openCode('catalog');
      return `OpenCode starts, and has ${count(models.length, 'model')}. ${loginNote ?? ''}`.trim();
    });
  const repository = context.isTrusted ? machine.repository(context.directory).read() : undefined;
  if (hasConfig(context.directory))
    await examine(
      'Team',
      'Correct each of these mistakes. The other files still load.',
      async () =>
        repository
          ? teamFilesText(repository)
          : { warning: '.taskwright is not read, since this folder is not trusted. Add --trust.' },
    );
  if (hasRunner && (!repository || repository.config))
    await examine('Checks', 'Correct .taskwright/config.jsonc.', async () => {
      const { checks, inUse, required } = await project.checkChoices();
      const commands = [
        ...checks.filter(({ ticked }) => ticked && inUse).map(({ command }) => command),
        ...required,
      ];
      return (
        commands.join(', ') || {
          warning: 'No check is in use. Name one with --check, or choose with: taskwright check',
        }
      );
    });
  if (hasRunner && (!repository || repository.config))
    await examine(
      'Sandbox',
      'To work without a sandbox, set sandbox to "auto" or "off".',
      async () => {
        const state = await project.sandbox();
        const text = describeSandbox(state);
        if (state.kind === 'unavailable' && state.isRequired) throw new Error(text);
        return state.kind === 'on' ? text : { warning: text };
      },
    );
  const loginStart = machine.lastLoginStart();
  if (loginStart) record({ name: 'At login', ...judgeLoginStart(loginStart) });
  if (hasRunner) await context.warnAtLimit();
  context.result(findings);
  return findings.every(({ ok }) => ok) ? exitStatus.done : exitStatus.failed;
}

async function teamFilesText(repository: Repository): Promise<string> {
  const { mistakeText } = await import('../../engine/api/drafts');
  const { playbooks, briefs, mistakes } = repository;
  if (mistakes.length > 0) throw new Error(mistakes.map(mistakeText).join('\n'));
  const [ids, names] = [playbooks.map(({ id }) => id), briefs.map(({ name }) => name)];
  return `Playbooks: ${listed(ids, 50) || 'none'}\nBriefs: ${listed(names, 50) || 'none'}`;
}

function describeFinding(
  { resultColors: colors }: Terminal,
  { name, ok, warning, detail, remedy }: Finding,
): string {
  const text = [safe(detail), remedy]
    .filter(Boolean)
    .join('\n')
    .replaceAll('\n', `\n${' '.repeat(12)}`);
  const mark = !ok ? colors.red('✗') : warning ? colors.yellow('!') : colors.green('✓');
  return `${mark} ${colors.bold(name.padEnd(9))} ${text}`;
}
