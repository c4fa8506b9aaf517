import { listed, shorten } from '../../base/prose';
import { isProseOrImage } from '../../evidence/changes';
import { changedSince, checkText, holds, isUsers, whyNoCheck } from '../../evidence/checks';
import { latestRunOf } from '../../evidence/evidence';
import { failureOutput, verdictOf } from '../../evidence/runs';
import { type Check, noTestsRan } from '../../model/evidence';
import type { Evidence, GateInput } from '../../model/playbook';
import { coordinatorOf, usersChecks } from '../../model/queries';
import type { Claim } from '../../model/task';

/** One thing that stands between a task and Ready. */
export interface Gap {
  /**
   * `failed` calls for a correction, `user-edit` for a rerun, `unrun` for the engine, and `decision`
   * for the user. `missing` is anything else that the coordinator can supply.
   */
  kind: 'failed' | 'user-edit' | 'unrun' | 'decision' | 'missing';
  /** What a correction would set out to fix: a check, or the verifier's objection. */
  subject?: string;
  /** The check that fails, if the user could accept that. */
  failing?: Check;
  /** Written for the user and the model alike. */
  problem: string;
  /** Written for the model. */
  remedy: string;
}

export function missing(problem: string, remedy: string): Gap {
  return { kind: 'missing', problem, remedy };
}

export function checkGaps(evidence: Evidence, check: Check, all: Check[]): Gap[] {
  const { status, detail = '' } = check;
  const subject = checkText(check);
  const says = (predicate: string): string => {
    const kind = check.required
      ? 'required check'
      : check.source === 'expected'
        ? "project's test command"
        : 'check';
    const tests = check.failing ? ` Failing: ${listed(check.failing, 5)}.` : '';
    return `The ${kind} \`${subject}\` ${predicate} (${detail}).${status === 'failed' ? tests : ''}`;
  };
  const asks = 'If it cannot be mended, close with outcome "needs-decision" and name it in checks.';

  switch (status) {
    case 'passed':
    case 'accepted':
    case 'skipped':
      return [];
    case 'known': {
      if (
        evidence.task.setup.workIn === 'worktree' &&
        check.latest?.tests?.broken &&
        evidence.touched.length > 0
      ) {
        const problem = `Test files of \`${subject}\` do not load in the worktree: ${listed(check.failing ?? [], 3)}. The worktree has copies of your ignored files, so its dependencies may be missing in your folder too, or were left out. taskwright.worktree.setUpCommand can install them.`;
        return [
          {
            kind: 'decision',
            failing: check,
            problem,
            remedy: 'If dependencies are missing, have a step install them.',
          },
        ];
      }
      const somethingPasses = all.some(
        (each) => each.status === 'passed' || (holds(each) && each.latest?.tests?.passed),
      );
      if (somethingPasses || evidence.touched.length === 0) return [];
      const problem = `The check \`${subject}\` fails as it did before, and nothing else was seen to pass.`;
      return [
        { ...missing(problem, `Run a check that passes, and name it. ${asks}`), failing: check },
      ];
    }
    case 'cannot-run':
      if (!isUsers(check)) return [];
      return [
        {
          kind: 'decision',
          failing: check,
          problem: says('cannot run here'),
          remedy:
            'If dependencies are missing, have a step install them. If the command itself is wrong, close all the same: the user corrects it.',
        },
      ];
    case noTestsRan:
    case 'failed': {
      const problem = says(status === 'failed' ? 'failed' : 'has not passed');
      if (check.vanished)
        return [
          {
            kind: 'decision',
            failing: check,
            problem,
            remedy:
              'Have a step restore that and make it pass. If the goal calls for it to go, close all the same: the user decides.',
          },
        ];
      const last = latestRunOf(evidence.task, check);
      if (check.asBefore && !check.required) {
        const remedy =
          'It did so on the starting files too. If the goal is to fix this, have a step do so. Otherwise leave it, and list it with knownFailure and your reason.';
        return [{ ...missing(problem, remedy), subject, failing: check }];
      }
      const output = isUsers(check) && last ? `\n${failureOutput(last, check)}` : '';
      const outdated = last && evidence.changedBetween(last.startedAt).length > 0;
      const mend = isUsers(check)
        ? 'Have a step fix the cause.'
        : outdated
          ? 'Files have changed since, so run it again. If it still fails, have a step fix the cause.'
          : 'Have a step fix the cause, then run it again.';
      const remedy = `It cannot be dropped or skipped.${whyNotKnown(check)} ${mend} ${asks}${output}`;
      return [{ kind: 'failed', subject, failing: check, problem, remedy }];
    }
    case 'stale':
    case 'pending':
    case 'not-run':
      return unprovenGaps(
        evidence,
        check,
        says({ stale: 'is stale', pending: 'is pending', 'not-run': 'was not run' }[status]),
      );
  }
}

function whyNotKnown({ required, baseline }: Check): string {
  if (required || baseline?.exit === 0) return '';
  return ` Nor can it be a known failure, since it ${baseline ? 'failed in another way' : 'did not run'} on the starting files.`;
}

function unprovenGaps(evidence: Evidence, check: Check, problem: string): Gap[] {
  const last = latestRunOf(evidence.task, check);
  const spoiledByOthers =
    check.status === 'stale' && last && evidence.changedBetween(last.startedAt).length === 0;
  if (spoiledByOthers) {
    const remedy = `Those changes are not this task's own work. ${isUsers(check) ? 'Close' : 'Run it'} again; this does not count against you.`;
    const needed = evidence.touched.length > 0 || check.required || verdictOf(last) !== 'passed';
    return needed ? [{ kind: 'user-edit', problem, remedy }] : [];
  }
  if (isUsers(check))
    return [{ kind: 'unrun', problem, remedy: 'Taskwright runs it when you close.' }];
  return [
    missing(
      problem,
      'Run exactly that command now, bare. If it does not apply, list it with skipped and the reason.',
    ),
  ];
}

/** Where the user chose no check, the coordinator must have seen one pass on the final files. */
export function ownCheckGaps(
  { task, evidence, folderState }: GateInput,
  checks: Check[],
  claim: Claim,
): Gap[] {
  if (usersChecks(task).length > 0 || evidence.changes.every(({ path }) => isProseOrImage(path)))
    return [];
  const coordinator = coordinatorOf(task)?.ref;
  const ownRuns = checks
    .filter(({ status }) => status !== 'skipped' && status !== 'cannot-run')
    .flatMap((check) => evidence.runsOf(check).map((run) => ({ check, run })))
    .filter(({ run }) => run.conversation === coordinator && run.snapshots);
  const isCurrent = ({ check, run }: (typeof ownRuns)[number]): boolean =>
    changedSince(evidence, run.snapshots?.before ?? '', folderState, check).length === 0;
  // A failing run of the coordinator's is already a gap.
  if (ownRuns.some(isCurrent) || checks.some(({ status }) => status === 'accepted')) return [];

  const ignored = claim.checks.flatMap(({ command, skipped }) => {
    const why = skipped ? undefined : whyNoCheck(evidence.task, command);
    return why ? ` \`${shorten(command, 200)}\` is not evidence: ${why}.` : [];
  });
  const [expected] = checks.filter(
    ({ source, status }) =>
      source === 'expected' && status !== 'skipped' && status !== 'cannot-run',
  );
  const gap = missing(
    `Files changed, and the coordinator itself has not seen a check pass on the final files.${ignored.join('')}`,
    `A worker's account is not proof. Run ${expected ? `\`${expected.command}\` yourself, bare` : 'a check yourself, bare, and list it'}.`,
  );
  const spoiledByUser = ownRuns.some(
    ({ run }) => evidence.changedBetween(run.startedAt).length === 0,
  );
  return [spoiledByUser ? { ...gap, kind: 'user-edit' } : gap];
}

export function failingIn(gaps: Pick<Gap, 'failing'>[]): Check[] {
  return gaps.flatMap(({ failing }) => failing ?? []);
}
