import { count, listed } from '../base/prose';
import { isProseOrImage } from '../evidence/changes';
import { assessCheck, changedSince, checkText, statusLabels } from '../evidence/checks';
import { type CheckName, Evidence, sameCheck } from '../evidence/evidence';
import { maskIn } from '../evidence/shell-syntax';
import type { Check, FolderState } from '../model/evidence';
import { coordinatorOf, isDone, openDecisions, resultOf } from '../model/queries';
import type { Claim, Closing, Risk, Task } from '../model/task';
import { playbookOf, roleOf } from '../playbooks';

/** One thing that stands between a task and Ready. */
export interface Gap {
  /** `failed` calls for a correction, `user-edit` for a rerun, and `required` for the engine. */
  kind: 'failed' | 'user-edit' | 'required' | 'missing';
  subject: string;
  /** Written for the user and the model alike. */
  problem: string;
  /** Written for the model. */
  remedy: string;
}

export function assessClosing(
  task: Task,
  claim: Claim,
  folderState: FolderState,
): { closing: Closing; gaps: Gap[] } {
  const masked = claim.checks.filter(({ command, skipped }) => !skipped && maskIn(command));
  const named = claim.checks.filter((check) => !masked.includes(check));
  const evidence = new Evidence(task, task.directory, named);
  const checks = finalChecks(task, evidence, named, folderState);
  const risk = finalRisk(task, claim);
  const objections = objectionGaps(task, evidence, folderState);
  const gaps = [
    ...stepGaps(task, folderState),
    ...(playbookOf(task).closingProblems?.({ task, evidence, folderState }) ?? []).map((problem) =>
      missing(problem, 'The playbook requires this.'),
    ),
    ...masked.map(({ command }) =>
      missing(
        `\`${command}\` is not evidence: ${maskIn(command) ?? ''}.`,
        'Run the check bare, and name that command.',
      ),
    ),
    ...checks.flatMap((check) => checkGaps(evidence, check)),
    ...ownCheckGaps(task, evidence, checks, folderState),
    ...(evidence.changes.length && !claim.risk
      ? [
          missing(
            'Files changed, and there is no Risk line.',
            'Pass risk: the items that apply, or [] for none.',
          ),
        ]
      : []),
    ...(objections.length || !evidence.changes.length || !risk?.length
      ? objections
      : verifierGaps(task, evidence, folderState)),
  ];
  return { closing: { ...claim, checks, risk, snapshot: folderState.snapshot }, gaps };
}

/**
 * An earlier closing, brought up to date from the record alone, for a task that goes to the user
 * without a new one. Only what ended on the latest known snapshot still counts as passed.
 */
export function revisedClosing(task: Task): Closing | undefined {
  const { closing, snapshot = '' } = task;
  if (!closing) return undefined;
  const differences: FolderState['differences'] = {};
  for (const { snapshots, changes } of task.commands) {
    if (snapshots?.after === snapshot)
      differences[snapshots.before] = changes.map(({ path }) => path);
  }
  const folderState = { snapshot, differences, running: [] };
  return assessClosing(task, { ...closing, checks: [] }, folderState).closing;
}

function missing(problem: string, remedy: string): Gap {
  return { kind: 'missing', subject: problem, problem, remedy };
}

/** The coordinator's checks, and all those that it may not leave out. */
function finalChecks(
  task: Task,
  evidence: Evidence,
  named: Claim['checks'],
  folderState: FolderState,
): Check[] {
  const listedNow = named.map(({ command, skipped }) => ({
    ...evidence.resolve(command),
    skipped,
  }));
  const reported = evidence.reported.map((check) => ({
    ...check,
    skipped:
      check.status === 'skipped' && !evidence.runsOf(check).length ? check.detail : undefined,
  }));
  // What the coordinator named at an earlier closing stays once it has run, or it could be dropped for failing.
  const namedEarlier = (task.closing?.checks ?? [])
    .filter((check) => evidence.lastRunOf(check))
    .map((check) => ({ ...check, skipped: check.status === 'skipped' ? check.detail : undefined }));
  const all: (CheckName & { skipped?: string })[] = [
    ...listedNow,
    ...namedEarlier,
    ...reported.reverse(),
    ...evidence.required,
  ];
  const order = Object.keys(statusLabels);
  return all
    .filter((name, index) => all.findIndex((other) => sameCheck(name, other)) === index)
    .map((name) => assessCheck(evidence, name, folderState, name.skipped))
    .sort((a, b) => order.indexOf(a.status) - order.indexOf(b.status));
}

function finalRisk(task: Task, claim: Claim): Risk[] | undefined {
  const fromWorkers = task.steps.flatMap(({ results }) => results.flatMap(({ risk }) => risk));
  const current = [...(claim.risk ?? []), ...fromWorkers];
  // Taking an item back would be a way around the verifier.
  const takenBack = (task.closing?.risk ?? []).filter(
    ({ item }) => !current.some((risk) => risk.item === item),
  );
  const all = [...current, ...takenBack];
  if (!claim.risk && all.length === 0) return undefined;
  return [...new Set(all.map(({ item }) => item))].sort().map((item) => {
    const reasons = new Set(all.filter((risk) => risk.item === item).map(({ reason }) => reason));
    return { item, reason: [...reasons].join('; ') };
  });
}

function stepGaps(task: Task, folderState: FolderState): Gap[] {
  const gaps: Gap[] = [];
  const open = task.steps.filter((step) => !isDone(step));
  if (open.length) {
    const steps = listed(open.map(({ key, status }) => `"${key}" (${status})`));
    gaps.push(
      missing(
        `${count(open.length, 'step')} not completed or retired: ${steps}.`,
        'End your turn to let running steps finish; retry or retire the others.',
      ),
    );
  }
  for (const { step, kind, inTurn, finished } of task.conversations) {
    if (kind !== 'worker' || !inTurn || finished || open.some(({ key }) => key === step)) continue;
    gaps.push(
      missing(
        `The worker of the retired step "${step ?? ''}" is still running.`,
        'Stop it with taskwright_interrupt.',
      ),
    );
  }
  if (!open.length && folderState.running.length) {
    gaps.push(
      missing(
        'A command is still running.',
        'Wait for its result, then close in a call of its own.',
      ),
    );
  }
  for (const { question } of openDecisions(task)) {
    gaps.push(
      missing(`The user has not answered: ${question}`, 'End your turn and wait for their answer.'),
    );
  }
  return gaps;
}

const predicates = {
  failed: 'failed',
  pending: 'is pending',
  stale: 'is stale',
  'not-run': 'was not run',
};

function checkGaps(evidence: Evidence, check: Check): Gap[] {
  if (check.status === 'passed' || check.status === 'skipped') return [];
  const subject = checkText(check);
  const last = evidence.lastRunOf(check);
  const status = predicates[check.status];
  const problem = `The ${check.required ? 'required ' : ''}check \`${subject}\` ${status} (${check.detail ?? ''}).`;
  if (check.status === 'failed') {
    const output = check.required && last ? `\nIts output ended:\n${last.output.slice(-2000)}` : '';
    const remedy = `It cannot be dropped or skipped. Have a step fix the cause, then run it again.${output}`;
    return [{ kind: 'failed', subject, problem, remedy }];
  }
  if (check.status === 'stale' && last && evidence.changedBetween(last.startedAt).length === 0) {
    const remedy = `Those edits came from outside this task. ${check.required ? 'Close' : 'Run it'} again; this does not count against you.`;
    return evidence.changes.length ? [{ kind: 'user-edit', subject, problem, remedy }] : [];
  }
  if (check.required)
    return [{ kind: 'required', subject, problem, remedy: 'Taskwright runs it when you close.' }];
  const remedy =
    'Run exactly that command now, bare. If it no longer applies, list it with skipped and the reason.';
  return [{ kind: 'missing', subject, problem, remedy }];
}

function ownCheckGaps(
  task: Task,
  evidence: Evidence,
  checks: Check[],
  folderState: FolderState,
): Gap[] {
  if (evidence.changes.every(({ path }) => isProseOrImage(path))) return [];
  const coordinator = coordinatorOf(task)?.ref;
  const ownPasses = checks
    .filter(({ status }) => status !== 'skipped')
    .flatMap((check) => evidence.runsOf(check))
    .filter(({ conversation, exit }) => conversation === coordinator && exit === 0);
  if (
    ownPasses.some(
      ({ snapshots }) => snapshots && !changedSince(evidence, snapshots.before, folderState).length,
    )
  )
    return [];
  const gap = missing(
    'Files changed, and the coordinator itself has not seen a listed check pass on the final files.',
    "A worker's account is not proof. Run a check yourself, bare, and list it.",
  );
  const spoiledByUser = ownPasses.some(
    ({ startedAt, snapshots }) => snapshots && !evidence.changedBetween(startedAt).length,
  );
  return [spoiledByUser ? { ...gap, kind: 'user-edit' } : gap];
}

/**
 * A verifier's "failed" stands until the task changes the files, even if its step is retired.
 * An edit of the user's may be the fix or something else, so it counts once a verifier has passed it.
 */
function objectionGaps(task: Task, evidence: Evidence, folderState: FolderState): Gap[] {
  const verified = verifierGaps(task, evidence, folderState).length === 0;
  const isAnswered = ({ at, snapshot }: Objection): boolean =>
    changedSince(evidence, snapshot, folderState).length > 0 &&
    (verified || evidence.changedBetween(at).length > 0);
  return objectionsIn(task)
    .filter((objection) => !isAnswered(objection))
    .slice(-1)
    .map(({ problem }) => ({
      kind: 'failed',
      subject: 'verifier',
      problem,
      remedy:
        'Retiring it does not settle that. Have a step fix the cause, then add a new verifier.',
    }));
}

function verifierGaps(task: Task, evidence: Evidence, folderState: FolderState): Gap[] {
  const afterLastChange = task.steps.filter(
    ({ role, status, startedAt = 0 }) =>
      roleOf(task, { role })?.verifies &&
      status === 'completed' &&
      evidence.changedBetween(startedAt).length === 0,
  );
  const sawFinalFiles = afterLastChange.some((step) => {
    const snapshot = resultOf(step)?.snapshot;
    return snapshot !== undefined && changedSince(evidence, snapshot, folderState).length === 0;
  });
  if (sawFinalFiles) return [];
  const gap = missing(
    'A risk was named, and no verifier has examined the final files.',
    `Add a step with role "${playbookOf(task).roles.find(({ verifies }) => verifies)?.name ?? 'verifier'}" and writes: false that depends on the last writing step.`,
  );
  return [afterLastChange.length ? { ...gap, kind: 'user-edit' } : gap];
}

export interface Objection {
  at: number;
  snapshot: string;
  problem: string;
}

/** What verifiers themselves reported as wrong. One whose provider failed has no snapshot, and no verdict. */
export function objectionsIn(task: Task): Objection[] {
  return task.steps.flatMap((step) => {
    const result = roleOf(task, step)?.verifies ? resultOf(step) : undefined;
    if (result?.outcome !== 'failed' || result.snapshot === undefined) return [];
    const problem = `The ${step.role} found a problem: ${result.summary}`;
    return [{ at: result.at, snapshot: result.snapshot, problem }];
  });
}
