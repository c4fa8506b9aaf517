import { listed, shorten } from '../../base/prose';
import { isProseOrImage } from '../../evidence/changes';
import { changedSince, checkText, holds, isUsers, whyNoCheck } from '../../evidence/checks';
import { latestRunOf } from '../../evidence/evidence';
import { hasChangedCode } from '../../evidence/proof/changed-code';
import { failureOutput, mayBeCrowdedOut, verdictOf } from '../../evidence/runs';
import { type Check, type Doubt, noTestsRan } from '../../model/evidence';
import type { Evidence, GateInput } from '../../model/playbook';
import { coordinatorOf, usersChecks } from '../../model/queries';
import type { Claim } from '../../model/task';
import { startingFilesOffer } from '../../prompts/proof';

/** One thing that stands between a task and Ready. */
export interface Gap {
  /**
   * `failed` calls for a correction, `user-edit` for a rerun, `unrun` for a run of the engine's, `untried`
   * for its verifier, and `decision` for the user. `missing` is anything else that the coordinator can supply.
   */
  kind: 'failed' | 'user-edit' | 'unrun' | 'untried' | 'decision' | 'missing';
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

const doubts: Record<Exclude<Doubt, 'overlapping-edits'>, string> = {
  'stops-early':
    'The check failed before the task too. It stops at its first failure, and the rest of it could not be run safely.',
  unreadable:
    'The check failed before the task too, but Taskwright cannot read its output to tell whether it is any worse now.',
  'tests-did-not-run':
    "The check's tests did not run, before the task or after it, so they say nothing about the change.",
  'other-dependencies':
    'The check fails on the starting files too, but only with the dependencies that the task has changed in your folder.',
  'refused-write': 'The check fails on the starting files too, but may pass outside the sandbox.',
  'started-the-run': 'This run was started because of that check, and it still fails.',
  'nothing-changed': 'The task planned to write, and has changed nothing.',
};

function describeDoubt(evidence: Evidence, check: Check, doubt: Doubt): string {
  if (doubt !== 'overlapping-edits') return doubts[doubt];
  const files = listed(evidence.baselineOf(check)?.trial?.lacksEditsIn ?? [], 3);
  return `Somebody else edited ${files} next to the task's change. The check also fails with both edits left out, which does not show that the task is not the cause.`;
}

/** `untested` is the coordinator's reason why no test can show the change, if it has given one. */
export function checkGaps(
  evidence: Evidence,
  check: Check,
  { all, untested }: { all: Check[]; untested?: string },
): Gap[] {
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
      if (!isUsers(check) && !(check.source === 'expected' && hasChangedCode(evidence))) return [];
      return [
        {
          kind: 'decision',
          failing: check,
          problem: says('cannot run here'),
          remedy:
            'If dependencies are missing, have a step install them. If the command itself is wrong, close all the same: the user corrects it.',
        },
      ];
    case 'flaky': {
      const remedy = `It was not seen to do so on the starting files. If the task caused that, have a step make it reliable. This costs no correction. ${asks}`;
      return [{ ...missing(says('is flaky'), remedy), failing: check }];
    }
    case noTestsRan:
    case 'failed': {
      const last = latestRunOf(evidence.task, check);
      const refused = (last?.refusedWrites ?? []).map(({ path }) => path);
      const problem =
        says(status === 'failed' ? 'failed' : 'has not passed') +
        (refused.length > 0 ? ` The sandbox refused its write to ${listed(refused, 3)}.` : '');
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
      if (check.doubt)
        return [
          doubtGap(
            evidence,
            check,
            `${problem} ${describeDoubt(evidence, check, check.doubt)}`,
            untested,
          ),
        ];
      if (last && mayBeCrowdedOut(last) && !check.asBefore)
        return [
          {
            ...missing(problem, 'Another check ran beside it, which may be why. Run it again.'),
            failing: check,
          },
        ];
      if (check.asBefore && !check.required) {
        const remedy =
          'It did so on the starting files too. If the goal is to fix this, have a step do so. Otherwise leave it, and list it with knownFailure and your reason.';
        return [{ ...missing(problem, remedy), subject, failing: check }];
      }
      const output =
        isUsers(check) && last
          ? `\n${failureOutput(last, { failing: check.newlyFailing ?? check.failing })}`
          : '';
      const outdated = last && evidence.changedBetween(last.startedAt).length > 0;
      const mend = isUsers(check)
        ? 'Have a step fix the cause.'
        : outdated
          ? 'Files have changed since, so run it again. If it still fails, have a step fix the cause.'
          : 'Have a step fix the cause, then run it again.';
      const remedy = `It cannot be dropped or skipped.${whyNotKnown(evidence, check)} ${mend} ${asks}${output}`;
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

/** Only the user can excuse such a failure. The coordinator is told first, where fixing it may be the goal. */
function doubtGap(
  evidence: Evidence,
  check: Check,
  problem: string,
  untested: string | undefined,
): Gap {
  const { doubt, excuse, status } = check;
  const lacksTests = doubt === 'tests-did-not-run' && hasChangedCode(evidence);
  const asksNow =
    doubt === 'nothing-changed' || (lacksTests && (status === 'failed' || untested !== undefined));
  const fix = lacksTests
    ? 'Have a step make the tests run, or add the first one.'
    : 'If the goal is to fix this, have a step do so.';
  const remedy = `${fix} Otherwise list it with knownFailure and your reason, and the user decides.`;
  return {
    kind: asksNow || excuse ? 'decision' : 'missing',
    subject: checkText(check),
    failing: check,
    problem,
    remedy,
  };
}

function whyNotKnown({ task }: Evidence, check: Check): string {
  const { required, baseline } = check;
  if (required || baseline?.exit === 0) return '';
  if (baseline)
    return ' Nor can it be a known failure, since it failed in another way on the starting files.';
  return isUsers(check)
    ? ' Nor can it be a known failure, since it could not be run on the starting files.'
    : ` It has not run on the starting files, so it is no known failure yet. ${startingFilesOffer(task)}`;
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
