import { listed, shorten } from '../base/prose';
import type {
  Check,
  CheckName,
  CheckStatus,
  Command,
  Evidence,
  FolderState,
} from '../model/evidence';
import type { NamedCheck, Task } from '../model/task';
import { evidenceOf, isOutside, sameCheck } from './evidence';
import { maskIn, plainForm } from './shell-syntax';

export const statusLabels: Record<CheckStatus, string> = {
  failed: 'failed',
  skipped: 'skipped',
  pending: 'pending',
  stale: 'stale',
  'not-run': 'not run',
  passed: 'passed',
};

export const historyLabels: Record<NonNullable<Check['history']>, string> = {
  'red-then-green': 'RED observed, then GREEN',
  'failed-at-start': 'already failed before the task changed anything',
};

export function checkText({ command, folder }: CheckName): string {
  return folder ? `${command} (in ${folder})` : command;
}

export function checkLine(check: Check): string {
  return `${checkText(check)}: ${statusLabels[check.status]}${check.detail ? ` (${check.detail})` : ''}`;
}

export function maskedProblems(named: NamedCheck[]): string[] {
  return named.flatMap(({ command, skipped }) => {
    const mask = skipped ? undefined : maskIn(command);
    return mask
      ? [
          `\`${shorten(command, 200)}\` is not evidence: ${mask}. Run the check bare, and name that command.`,
        ]
      : [];
  });
}

export function assessChecks(
  task: Task,
  named: NamedCheck[],
  folderState: FolderState,
  directory: string,
): Check[] {
  if (named.length === 0) return [];
  const evidence = evidenceOf(task, directory, named);
  return named
    .map(({ command, skipped }) =>
      assessCheck(evidence, evidence.resolve(command), folderState, skipped),
    )
    .filter((check, index, all) => all.findIndex((other) => sameCheck(check, other)) === index);
}

/** The one place that gives a check its status. */
export function assessCheck(
  evidence: Evidence,
  name: CheckName,
  folderState: FolderState,
  skipped?: string,
): Check {
  const required = evidence.required.some((each) => sameCheck(each, name));
  const runs = evidence.runsOf(name).filter(({ exit }) => exit !== 'denied');
  const last = runs.at(-1);
  const check = (status: CheckStatus, detail?: string): Check => {
    const { command, folder } = name;
    return {
      command,
      folder,
      status,
      detail,
      required,
      history: historyOf(evidence, runs, status),
    };
  };

  if (folderState.running.some(({ command }) => plainForm(command).command === name.command)) {
    return check('pending', 'it is still running');
  }
  if (last && last.exit !== 0) return check('failed', exitText(last));
  if (skipped && !required) return check('skipped', skipped);
  if (!last && required) return check('pending', 'Taskwright runs it at closing');
  if (!last) return check('not-run', whyUnseen(evidence, name));
  if (isOutside(name) && !required) return check('not-run', "it ran outside the task's folder");
  if (!last.snapshots)
    return check('not-run', 'it ran while Taskwright was not watching the files');
  const changed = changedSince(evidence, last.snapshots.before, folderState);
  return changed.length
    ? check('stale', `${listed(changed, 3)} changed since it began`)
    : check('passed');
}

/** The files that differ between a snapshot and now, by-products aside. */
export function changedSince(
  evidence: Evidence,
  snapshot: string,
  folderState: FolderState,
): string[] {
  if (snapshot === folderState.snapshot) return [];
  return (folderState.differences[snapshot] ?? ['files']).filter(
    (file) => !evidence.volatile.has(file),
  );
}

export function exitText({ exit }: Pick<Command, 'exit'>): string {
  return typeof exit === 'number' ? `exit ${exit}` : exit.replace('-', ' ');
}

/** 126 and 127 are the shell's own statuses for a command that it could not run. */
export function ranAndFailed({ exit }: Command): boolean {
  return typeof exit === 'number' && ![0, 126, 127].includes(exit);
}

function whyUnseen(evidence: Evidence, name: CheckName): string {
  if (evidence.runsOf(name).length) return 'it was denied';
  const wrapped = evidence.commands.findLast(({ command }) => command.includes(name.command));
  return wrapped
    ? `claimed, but seen only in another form or folder: ${shorten(wrapped.command, 120)}`
    : 'claimed, never seen';
}

function historyOf(evidence: Evidence, runs: Command[], status: CheckStatus): Check['history'] {
  const failures = runs.filter((run) => run.snapshots && ranAndFailed(run));
  if (status === 'passed') {
    const lastRun = runs.at(-1)?.startedAt;
    const fixed = failures.some(
      ({ startedAt }) => evidence.changedBetween(startedAt, lastRun).length > 0,
    );
    return fixed ? 'red-then-green' : undefined;
  }
  const atStart = failures.some(
    ({ startedAt }) => evidence.changedBetween(0, startedAt).length === 0,
  );
  return status === 'failed' && atStart ? 'failed-at-start' : undefined;
}
