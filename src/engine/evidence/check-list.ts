import { isAtOrBelow } from '../base/paths';
import type { Check, CheckName, CheckStatus, Command, FolderState } from '../model/evidence';
import type { Evidence } from '../model/playbook';
import type { NamedCheck, Task } from '../model/task';
import { isProseOrImage } from './changes';
import { type Account, assessCheck, changedSince, holds, isUsers, statusLabels } from './checks';
import { checksIn, mayChangeThings } from './commands';
import {
  checkNameOf,
  hasCheck,
  latestRunOf,
  sameCheck,
  uniqueChecks,
  wroteNothing,
} from './evidence';
import { leafOf } from './results/tally';
import { posixOf } from './powershell';
import { failuresIn, newFailures, verdictOf } from './runs';

/**
 * Every check that a closing must account for. The list comes from the project and from what was
 * seen. What a model names can add to it, and never shortens it.
 */
export function checkListOf(
  evidence: Evidence,
  named: NamedCheck[],
  folderState: FolderState,
): Check[] {
  const { task } = evidence;
  const namedNow = named.map((each) => ({
    ...each,
    ...evidence.resolve(each.command),
    text: each.command,
  }));
  // What was named at an earlier closing stays once it has run, or it could be dropped for failing.
  const earlier = (task.closing?.checks ?? []).filter(
    (check) => !isUsers(check) && (evidence.lastRunOf(check) || check.status === 'skipped'),
  );
  const spoken = [...namedNow, ...earlier, ...evidence.reported];
  const isNamed = (name: CheckName): boolean => hasCheck(spoken, name);
  const needsTests = !evidence.touched.every(isProseOrImage);

  const accountOf = (name: CheckName): Account => {
    const now =
      namedNow.find((each) => sameCheck(each, name)) ??
      namedNow.find(({ text }) => text === name.command);
    const before = task.closing?.checks.find((each) => sameCheck(each, name));
    const reported = evidence.reported.findLast(
      (each) => sameCheck(each, name) && !evidence.lastRunOf(name),
    );
    const reasonFor = (check: Check | undefined, status: CheckStatus): string | undefined =>
      check?.status === status ? check.detail : undefined;
    const isExpected = hasCheck(evidence.expected, name);
    return {
      closing: true,
      skipped: now
        ? now.skipped
        : (reasonFor(before, 'skipped') ??
          (isExpected ? undefined : reasonFor(reported, 'skipped'))),
      knownFailure: now?.knownFailure ?? reasonFor(before, 'known') ?? before?.excuse,
    };
  };

  const names = uniqueChecks<CheckName>([
    ...evidence.project,
    ...evidence.required,
    ...(needsTests ? evidence.expected : []),
    ...spoken,
    ...evidence.seen,
  ]);
  const checks = names.flatMap((name) => {
    const isProjects = hasCheck(evidence.project, name);
    if (isProjects && !needsProjectChecks(evidence))
      return asFound(evidence, name, folderState, accountOf(name));
    return assessCheck(evidence, name, folderState, accountOf(name));
  });

  const order = Object.keys(statusLabels);
  return checks
    .filter((check) => !isHistory(check, { evidence, checks, named: isNamed(check) }))
    .sort((a, b) => order.indexOf(a.status) - order.indexOf(b.status));
}

export function needsProjectChecks(evidence: Evidence): boolean {
  return evidence.touched.length > 0 || wroteNothing(evidence);
}

/** A task that changed nothing needs no run of a project check, and cannot be blamed for one. */
function asFound(
  evidence: Evidence,
  name: CheckName,
  folderState: FolderState,
  { knownFailure }: Account,
): Check[] {
  const check = assessCheck(evidence, name, folderState, {
    knownFailure: knownFailure ?? 'the task changed nothing',
  });
  return holds(check) ? [check] : [];
}

/** Whether a check that was seen has nothing more to say. */
function isHistory(
  check: Check,
  { evidence, checks, named }: { evidence: Evidence; checks: Check[]; named: boolean },
): boolean {
  const last = evidence.lastRunOf(check);
  if (!last || check.required || check.source || holds(check) || check.status === 'pending')
    return false;
  const projects = checks.filter(({ required, source }) => required || source);
  const verdict = verdictOf(last);

  if (verdict === 'passed') {
    const projectsHold = projects.length > 0 && projects.every(holds);
    return (
      !check.vanished &&
      (check.status === 'stale'
        ? projectsHold
        : check.status === 'not-run' && (projectsHold || !named))
    );
  }
  const failedOnce = evidence.runsOf(check).some((run) => verdictOf(run) === 'failed');
  if (verdict !== 'failed' && !failedOnce) return !named;
  // A run that stopped at an old failure is settled by any run of the same tests to their end.
  const wider = last.isIncomplete
    ? checks.filter((each) => each !== check && (holds(each) || projects.includes(each)))
    : projects;
  return (
    check.status !== 'cannot-run' &&
    (wider.some((project) => speaksFor(project, check, evidence)) ||
      (!named && wasRunApart(last, evidence)))
  );
}

/** Whether a project check with the same runner says all that a seen check's failure does. */
function speaksFor(project: Check, seen: Check, evidence: Evidence): boolean {
  const wider = latestRunOf(evidence.task, project);
  const last = evidence.lastRunOf(seen);
  const covers = project.folder === '' || isAtOrBelow(project.folder, seen.folder);
  if (!wider || !last || !covers || !hasSameRunner(last, wider)) return false;
  if ((holds(project) || project.status === 'failed') && repeatsFailure(last, wider)) return true;
  const mended = holds(project) && (project.status === 'passed' || failuresIn(last).length > 0);
  return (
    mended &&
    evidence.changedBetween(last.startedAt).length > 0 &&
    (seen.folder === project.folder || hasMet(wider, failuresIn(last)))
  );
}

function hasSameRunner(run: Command, wider: Command): boolean {
  const [its = [], theirs = []] = run.results
    ? [run.results.runners, wider.results?.runners]
    : [run.programs, wider.programs];
  return its.length > 0 && its.every((each) => theirs.includes(each));
}

function repeatsFailure(run: Command, wider: Command): boolean {
  // Of several programs in a check that fails, nobody knows which one did.
  if (!run.results && run.findings)
    return newFailures(run.findings, wider.findings ?? []).length === 0;
  if (!run.results)
    return !wider.results && verdictOf(wider) === 'failed' && wider.programs?.length === 1;
  const [its, theirs] = [failuresIn(run).map(leafOf), failuresIn(wider).map(leafOf)];
  return its.length > 0 && its.every((name) => theirs.includes(name));
}

/** A test that a run never met, such as one in a package of its own, is not cleared by it. */
function hasMet(run: Command, tests: string[]): boolean {
  const passing = run.results?.passing;
  const met = [...(passing ?? []), ...failuresIn(run).map(leafOf)];
  return !passing || tests.every((name) => met.includes(leafOf(name)));
}

/** Nobody should have to repeat `npm install && npm test`: its checks count once they have run by themselves. */
function wasRunApart(run: Command, evidence: Evidence): boolean {
  const { command, folder } = checkNameOf(run);
  const parts = checksIn(command).filter((part) => part !== command);
  const later = evidence.seen
    .concat(evidence.project, evidence.required)
    .filter(
      (name) =>
        name.folder === folder && (evidence.lastRunOf(name)?.startedAt ?? 0) > run.startedAt,
    );
  return (
    parts.length > 0 &&
    parts.every((part) => later.some((name) => checksIn(name.command).join() === part))
  );
}

/** The folder as far as the record knows it. Only what ended on the latest known snapshot is current. */
export function recordedFolderState({ snapshot = '', commands }: Task): FolderState {
  const differences: FolderState['differences'] = {};
  for (const { snapshots, changes, meanwhile } of commands) {
    // What others changed meanwhile is not among a command's changes.
    if (snapshots?.after === snapshot && !meanwhile)
      differences[snapshots.before] = changes.map(({ path }) => path);
  }
  return { snapshot, differences, running: [], unrecorded: [] };
}

/** Whether the engine's latest run of one of the user's checks can no longer stand. */
export function needsRun(evidence: Evidence, name: CheckName, folderState: FolderState): boolean {
  const runs = evidence.runsOf(name);
  const last = runs.findLast(({ conversation }) => !conversation);
  if (
    !last?.snapshots ||
    changedSince(evidence, last.snapshots.before, folderState, name).length > 0
  )
    return true;
  if (last.reused && hasCheck(evidence.required, name)) return true;
  // A model's later run on the same files says otherwise.
  if (verdictOf(runs.at(-1) ?? last) !== verdictOf(last)) return true;
  if (verdictOf(last) === 'passed') return false;
  return mayHaveChangedSince(evidence, last.startedAt);
}

/** A failure may lie in what no snapshot shows, such as a dependency that has been installed since. */
export function mayHaveChangedSince(evidence: Evidence, time: number): boolean {
  const tinkered = evidence.commands.some(
    (run) => run.conversation && run.startedAt > time && mayChangeThings(posixOf(run)),
  );
  const answered = evidence.task.decisions.some(
    ({ status }) => status.kind === 'settled' && status.option !== 'waive' && status.at > time,
  );
  return tinkered || answered;
}
