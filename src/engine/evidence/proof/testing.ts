// Whether a task's change is tested, from the record alone.

import { intersection } from 'lodash-es';
import type { Check, Command } from '../../model/evidence';
import type { Evidence } from '../../model/playbook';
import type { Control, ControlOutcome, Showing } from '../../model/proof';
import { activitiesIn, isOnlyUpdated } from '../../results/state/rounds';
import { candidates } from '../../results/state/worktrees';
import { netChanges } from '../changes';
import { mayHaveChangedSince } from '../check-list';
import { checkText, isUsers, runsAsBefore } from '../checks';
import { installsPackages } from '../commands';
import { isPlainCheck, latestRunOf, runIsOf } from '../evidence';
import { posixOf } from '../powershell';
import { ranAndFailed } from '../runs';
import { hasChangedCode, isCode, keyOfChanges } from './changed-code';
import { differenceIn } from './showing';

/** With `due`, the engine has yet to make the control run for the files as they are. */
export type Testing = ControlOutcome | { kind: 'due' };

export function controlOf({
  task,
  directory,
}: Pick<Evidence, 'task' | 'directory'>): Control | undefined {
  return task.controls.find((each) => each.directory === directory);
}

export function isControlDue(evidence: Evidence): boolean {
  const { task, project, required } = evidence;
  const isResult =
    evidence.directory === task.directory ||
    candidates(task).some(({ directory }) => directory === evidence.directory);
  if (!isResult) return false;
  // An update only moves the same work onto newer files, in which the user may have made the same fix.
  if (project.length + required.length === 0 || isOnlyUpdated(task) || !hasChangedCode(evidence))
    return false;
  const control = controlOf(evidence);
  if (control?.key !== keyOfChanges(evidence)) return true;
  // What a verifier runs while it tries the goal is no reason to look again.
  return (
    control.outcome.kind === 'untested' &&
    !task.steps.at(-1)?.byEngine &&
    mayHaveChangedSince(evidence, control.at)
  );
}

/** `checks` are those on the list now. */
export function testingOf(evidence: Evidence, checks: Check[]): Testing {
  if (!hasChangedCode(evidence)) return { kind: 'no-code' };
  if (isControlDue(evidence)) return { kind: 'due' };
  const hasChecks = checks.some(isUsers);
  const outcome = hasChecks ? controlOf(evidence)?.outcome : undefined;
  if (outcome && outcome.kind !== 'untested') return outcome;
  const showing = seenToFail(evidence, checks, outcome?.why === 'no-worktree');
  if (showing) return { kind: 'tested', showing };
  return outcome ?? { kind: 'untested', why: 'not-seen-to-fail' };
}

/**
 * A run in the task's own folder stands in for the control run where the engine can make none: for tests
 * that are inside the code, and for those that only a model's command runs.
 */
function seenToFail(
  evidence: Evidence,
  checks: Check[],
  lacksWorktree: boolean,
): Showing | undefined {
  const { task, directory } = evidence;
  const finals = checks.flatMap((check) => {
    const run = runsAsBefore(check) ? latestRunOf(task, check) : undefined;
    return run ? [{ check, run }] : [];
  });
  const reds = activitiesIn(task, directory).commands.filter(
    (run) =>
      run.snapshots && !run.meanwhile && !run.wasCrowded && ranAndFailed(run) && isPlainCheck(run),
  );
  for (const red of reds.toReversed()) {
    const alike = finals.filter(
      ({ check, run }) =>
        runIsOf(red, check) || intersection(run.results?.runners, red.results?.runners).length > 0,
    );
    const enginesToJudge = !lacksWorktree && alike.some(({ check }) => isUsers(check));
    const cameBefore =
      hasOnlyInlineTestsBefore(evidence, red) || (!enginesToJudge && !hasCodeBefore(evidence, red));
    const later = evidence.changedBetween(red.startedAt);
    if (
      !cameBefore ||
      !later.some(({ path }) => isCode(path)) ||
      later.some(({ altersChecks }) => altersChecks) ||
      hasInstalledSince(evidence, red)
    )
      continue;
    const flaky = task.flakes.flatMap(({ tests }) => tests);
    for (const { check, run } of alike) {
      const difference = differenceIn({ without: [red], with: [run], testFiles: [], flaky });
      const isComparable = difference?.kind === 'tests' || runIsOf(red, check);
      if (difference && isComparable)
        return { ...difference, check: checkText(check), run: task.commands.indexOf(red) };
    }
  }
  return undefined;
}

/** The run may have failed only for lack of a package. */
function hasInstalledSince({ commands }: Evidence, { startedAt }: Command): boolean {
  return commands.some((run) => run.startedAt > startedAt && installsPackages(posixOf(run)));
}

function codeBefore(evidence: Evidence, { startedAt }: Command): string[] {
  const changes = netChanges([{ startedAt: 0, changes: evidence.changedBetween(0, startedAt) }]);
  return changes.map(({ path }) => path).filter(isCode);
}

function hasCodeBefore(evidence: Evidence, run: Command): boolean {
  return codeBefore(evidence, run).length > 0;
}

function hasOnlyInlineTestsBefore(evidence: Evidence, run: Command): boolean {
  const history = evidence.changedBetween(0, run.startedAt);
  const files = codeBefore(evidence, run);
  return (
    files.length > 0 &&
    files.every((file) =>
      history.some(({ path, addsInlineTests }) => path === file && addsInlineTests),
    )
  );
}
